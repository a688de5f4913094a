"""Set Up: building the Python in which the worker runs."""
