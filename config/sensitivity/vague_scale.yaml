# The two tail-weight studies again, with a prior that no longer pulls the error scale down.
output: results/vague_scale
title: Tail weight under a vague prior on the scale
only: [student_t, gaussian_check]
studies:
  student_t:
    priors:
      sigma: half_cauchy(2.5)
  gaussian_check:
    priors:
      sigma: half_cauchy(2.5)
