"""Devices, threads, processes and batching. Nothing here knows about shapes."""
