"""Data preparation, recipes and evaluation. Generation never imports this package."""
