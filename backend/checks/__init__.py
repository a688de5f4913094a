"""Verdicts on a shape, from its geometry."""
