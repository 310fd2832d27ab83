# The hill races again, with priors that expect a runner to beat Naismith's rule for walkers.
output: results/informative_slopes
title: Hill races under informative priors
only: [hills]
studies:
  hills:
    priors:
      slopes:
        dist: normal(7, 2)
        climb: normal(0.01, 0.005)
    sensitivity:
      slopes.sd: null
      slopes.width: [0.25, 0.5, 1, 2, 4]
