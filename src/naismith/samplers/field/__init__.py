"""Samplers that treat the coefficients and the latent values as one Gaussian *field*.

Each row's likelihood is stood in for by a Gaussian *site*. Under Normal errors the sites are
exact, and the field integrates out. Otherwise they whiten it for Hamiltonian Monte Carlo.
"""
