"""The one model, `y ~ family(Xβ + offset)`: its families, its priors and their defaults."""
