"""Compiling with numba: its cache, functions that vectorise, and exact derivatives."""
