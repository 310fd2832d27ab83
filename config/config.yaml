# The case studies. config/README.md describes every key.
title: Naismith case studies
seed: 2027

studies:
  hills:
    title: Scottish hill races
    goal: What do distance and climb cost a record-holder, and do a few odd races change the answer?
    data: data/hills.csv
    label: race
    columns:
      time: {label: record time, unit: min}
      dist: {label: distance, unit: mi}
      climb: {unit: ft}
    formula: time ~ 0 + dist + climb
    priors:
      slopes: normal(0, 100)
      omega: gamma(0.01, 0.01)
    models:
      normal:
        family: normal
        samplers: [gibbs]
      cauchy:
        family: cauchy
        samplers: [gibbs, metropolis]
    sensitivity:
      slopes.sd: [1, 10, 100, 1000]
      omega.rate: [0.001, 0.01, 0.1, 1]
    predict: data/new_races.csv

  linear_check:
    title: Hill races under reference priors
    goal: Do data simulated from the Normal model look like the real races?
    data: data/hills.csv
    label: race
    columns:
      time: {label: record time, unit: min}
      dist: {label: distance, unit: mi}
      climb: {unit: ft}
    formula: time ~ 0 + dist + climb
    family: normal
    priors:
      slopes: flat
      sigma2: reciprocal
    predict: data/new_races.csv

  student_t:
    title: Fifty values with unknown tail weight
    goal: How heavy are the tails, and does it matter whether we assume or estimate them?
    data: data/t50.csv
    formula: y ~ 1
    family: student_t
    samplers: [gibbs]
    priors:
      intercept: normal(0, 1)
      sigma2: inverse_gamma(5, 1)
    models:
      fixed:
        priors:
          nu: 5
      unknown:
        priors:
          nu: discrete_gamma(2, 0.1, 100)

  gaussian_check:
    title: Fifty simulated Normal values
    goal: Does a Student-t model notice when the tails are Normal?
    data:
      simulate:
        y: normal(0, 1)
      rows: 50
    formula: y ~ 1
    family: student_t
    samplers: [gibbs]
    priors:
      intercept: normal(0, 1)
      sigma2: inverse_gamma(5, 1)
      nu: discrete_gamma(2, 0.1, 100)

  stackloss:
    title: Ammonia lost from a nitric acid plant
    goal: Which operating conditions go with a greater loss, allowing for unusual days?
    data: data/stackloss.csv
    label: day
    columns:
      stack_loss: stack loss
      air_flow: air flow
      water_temp: {label: water temperature, unit: °C}
      acid_conc: acid concentration
    formula: stack_loss ~ air_flow + water_temp + acid_conc
    models:
      normal:
        family: normal
      student_t:
        family: student_t
        samplers: [gibbs, auto]
        priors:
          nu: discrete_gamma(2, 0.1, 100)

  normal_mean:
    title: A Bayes factor for a Normal mean
    goal: Is the mean exactly 25, and how much does the answer owe to the alternative's prior?
    data:
      values:
        y: [21, 22, 23, 28, 30]
    formula: y ~ 1
    family: normal
    priors:
      sigma: 3
    models:
      point:
        priors:
          intercept: 25
      free:
        priors:
          intercept: normal(25, 10)
    sensitivity:
      intercept.sd: [0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000]
