"""Measuring a generator against real shapes."""
