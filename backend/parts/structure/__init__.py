"""Symmetry and adjacency among the parts of a tree."""
