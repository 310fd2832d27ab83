"""What the workflow's rules run: one module a step, each with `run(job)`."""
