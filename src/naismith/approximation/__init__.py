"""What is worked out before sampling: bases, modes, proposals and one-dimensional integrals."""
