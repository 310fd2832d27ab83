"""Choose a sampler, run and grow its chains, diagnose them, and give the verdict."""
