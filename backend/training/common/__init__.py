"""The training loop, the recipes, and what else every network is trained with."""
