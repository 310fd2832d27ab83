"""The case studies' own prose, in STUDY.md, and the few calculations that only they need."""
