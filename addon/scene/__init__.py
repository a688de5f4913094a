"""Shapes as Blender objects: building them, and reading them back."""
