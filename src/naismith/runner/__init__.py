"""What the Snakefile calls on: plan a run, launch its steps, and clear up after a failure."""
