"""Cholesky factors: sparse, dense, and by nearest neighbours. Nothing here knows of a model."""
