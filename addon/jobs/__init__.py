"""Each action as a request to the worker, and what its reply does to the scene."""
