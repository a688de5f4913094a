"""The training loop, the recipes, and other code that the training of every network shares."""
