"""Scheduling shoe ranges, and running them in threads, processes or on Dask."""
