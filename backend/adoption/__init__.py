"""Adopting a mesh: any piece of furniture becomes a tree of named components. Start at `tree.adopt`."""
