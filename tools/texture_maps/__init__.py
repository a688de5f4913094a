"""The generator of the materials' seamless colour, roughness and normal maps."""
