"""The checker's networks, which give the physical and geometric scores (GPLD3D)."""
