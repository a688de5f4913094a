"""Shapes and meshes, to and from files."""
