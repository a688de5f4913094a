"""The models, checks and command line. Nothing here imports bpy."""
