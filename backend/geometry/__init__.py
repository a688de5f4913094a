"""Meshes, boxes and voxels, as plain arrays."""
