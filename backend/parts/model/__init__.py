"""The part generator's networks, and the tensors that they read."""
