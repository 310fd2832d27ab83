# The peers. They have an environment of their own, so that none of them can affect the product.
name: naismith-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - r-base=4.4
  - r-mcmcpack
  - r-rjags
  - r-spbayes
  - r-jsonlite
  - jags
  - cmdstan
  - cmdstanpy
  - pip
  - pip:
      - nutpie
      - pymc
      - numpyro
      - bambi
