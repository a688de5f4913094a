"""The part generator's data and losses."""
