"""The surface generator's data and losses."""
