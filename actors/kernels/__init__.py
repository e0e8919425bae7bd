"""Numba support shared by all kernels: compilation, caching and shoe buffers."""
