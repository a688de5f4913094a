"""The part tree and its generator (LSD-StructureNet)."""
