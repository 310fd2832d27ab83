"""Typed settings, and reading them from YAML. Nothing here imports a numerical library."""
