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
    follow_up: false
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

  iris:
    title: Telling two irises apart
    goal: Which measurements separate virginica from versicolor?
    data: data/iris.csv
    where: species != "setosa"
    reference: {species: versicolor}
    columns:
      sepal_width: {label: sepal width, unit: cm}
      sepal_length: {label: sepal length, unit: cm}
      petal_width: {label: petal width, unit: cm}
    priors:
      intercept: normal(0, 25)
      slopes: normal(0, 25)
    models:
      sepal:
        formula: species ~ sepal_width + sepal_length
        samplers: [auto, gibbs]
      petal:
        formula: species ~ sepal_width + sepal_length + petal_width

  poisson_rate:
    title: A Bayes factor for a Poisson rate
    goal: After ten counts of zero, can the rate still be 1?
    data:
      values:
        y: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
    formula: y ~ 1
    follow_up: false
    family: poisson
    models:
      point:
        priors:
          rate: 1
      free:
        priors:
          rate: gamma(1, 1)
    sensitivity:
      rate.shape: [0.25, 0.5, 1, 2, 4, 8]
      rate.rate: [0.01, 0.1, 1, 10, 100]

  maximum:
    title: Where the bootstrap fails
    goal: Can resampling give an interval for the largest of fifty uniform values?
    data:
      simulate:
        y: uniform(0, 1)
      rows: 50
    bootstrap:
      column: y
      statistics: [max, mean]
      resamples: 10000

  schools:
    title: Coaching in eight schools
    goal: Does coaching raise test scores, and do the schools really differ?
    data: data/schools.csv
    label: school
    columns:
      y: {label: coaching effect, unit: points}
      se: standard error
    formula: y ~ 1 + (1 | school)
    family: normal
    se: se
    priors:
      intercept: normal(0, 5)
      sd(school): half_cauchy(5)
    sensitivity:
      sd(school).sd: [0.5, 1, 2.5, 5, 10, 25, 100]

  radon:
    title: Radon in Minnesota homes
    goal: How much does radon vary between counties, beyond what their soil explains?
    data: data/radon.csv
    columns:
      log_radon: log radon
      log_uranium: log soil uranium
    formula: log_radon ~ floor + log_uranium + (1 | county)
    family: normal
    priors:
      sigma: half_normal(1)
      sd(county): half_normal(1)
    sensitivity:
      sd(county).sd: [0.03, 0.1, 0.3, 1, 10]

  meuse:
    title: Zinc on the flood plain of the Meuse
    goal: Where is the topsoil most polluted, and how sure is the map?
    data: data/meuse.csv
    columns: &meuse_columns
      x: {label: easting, unit: m}
      y: {label: northing, unit: m}
      dist: scaled distance to the river
    formula: log(zinc) ~ dist + gp(x, y, kernel="exponential")
    family: normal
    priors:
      sigma: half_normal(1)
    predict: data/meuse_grid.csv

  meuse_lime:
    title: Lime on the flood plain of the Meuse
    goal: Where is the soil likely to hold lime?
    data: data/meuse.csv
    columns: *meuse_columns
    formula: lime ~ dist + gp(x, y, kernel="exponential")
    follow_up: false
    priors:
      gp.sd: half_normal(1)
    sensitivity:
      gp.sd.sd: [0.5, 1, 1.5]
    predict: data/meuse_grid.csv

  sids:
    title: Sudden infant deaths in North Carolina
    goal: Which counties had a raised risk in 1974 to 1978, and does it cluster?
    data: data/sids.csv
    label: county
    columns:
      lon: longitude
      lat: latitude
    family: poisson
    models:
      constant:
        formula: deaths ~ 1 + offset(log(births))
      kriging:
        formula: deaths ~ 1 + offset(log(births)) + gp(lon, lat, lonlat=True)
      bym2:
        formula: deaths ~ 1 + offset(log(births)) + car(county, kind="bym2")
        neighbors: data/north_carolina.geojson
    sensitivity:
      gp.sd.width: [0.5, 1, 2]
      car.sd.width: [0.5, 1, 2]
