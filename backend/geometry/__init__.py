"""Meshes, boxes, voxels and mesh files."""
