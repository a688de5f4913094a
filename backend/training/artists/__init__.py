"""The artists' designs of the corpus: open meshes adopted as trees, and variations of them."""
