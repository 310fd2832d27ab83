# Quarto is not here: Naismith uses the one on PATH, or keeps its own in the user's cache.
name: naismith
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pip
  - pip:
      - --requirement requirements.txt
      - --editable .
