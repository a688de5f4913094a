"""Scripts that run the built extension in Blender's `bpy` module."""
