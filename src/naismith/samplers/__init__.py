"""Samplers: a model and a random Generator in, draws out."""
