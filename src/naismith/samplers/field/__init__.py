"""Samplers that treat the coefficients and the latent values as one Gaussian *field*.

Each row's likelihood is stood in for by a Gaussian *pseudo-observation*. Under Normal errors those
are exact, and the field integrates out. Otherwise they whiten it for Hamiltonian Monte Carlo.
"""
