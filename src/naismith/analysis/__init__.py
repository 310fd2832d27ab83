"""What is learnt from a fitted model. Each analysis is written once, for every family."""
