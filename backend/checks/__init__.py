"""Structural checks of a shape, from its geometry alone."""
