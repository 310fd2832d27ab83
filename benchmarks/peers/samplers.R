# samplers.R PEER DRAWS SEED FOLDER: MCMCpack, JAGS or spBayes.
arguments <- commandArgs(trailingOnly = TRUE)
draws <- as.integer(arguments[2])
seed <- as.integer(arguments[3])
folder <- arguments[4]
data <- jsonlite::fromJSON(file.path(folder, "data.json"))
x <- data$x
y <- data$y
precision <- data$width^-2

mcmcpack <- function() {
  if (data$family == "bernoulli") {
    tune <- 2.38 / sqrt(ncol(x))
    return(MCMCpack::MCMClogit(y ~ 0 + x, mcmc = draws, B0 = precision, tune = tune, seed = seed))
  }
  prior <- 2 * data$precision_prior
  found <- MCMCpack::MCMCregress(
    y ~ 0 + x,
    burnin = 100, mcmc = draws, B0 = precision, c0 = prior[1], d0 = prior[2], seed = seed
  )
  found[, "sigma2"] <- sqrt(found[, "sigma2"])
  found
}

jags <- function() {
  rjags::load.module("glm", quiet = TRUE)
  inputs <- list(x = x, y = y, precision = precision)
  eta <- "inprod(x[i, ], beta)"
  priors <- "for (j in 1:length(x[1, ])) { beta[j] ~ dnorm(0, precision) }"
  if (data$latent == "groups") {
    inputs$codes <- data$codes + 1
    eta <- paste(eta, "+ u[codes[i]]")
    priors <- c(
      priors, "for (j in 1:max(codes)) { u[j] ~ dnorm(0, 1 / sd^2) }",
      "sd ~ dnorm(0, 1) T(0,)", "sigma ~ dnorm(0, 1) T(0,)", "omega <- 1 / sigma^2"
    )
  } else if (data$family != "bernoulli") {
    gamma <- sprintf("omega ~ dgamma(%g, %g)", data$precision_prior[1], data$precision_prior[2])
    priors <- c(priors, gamma, "sigma <- 1 / sqrt(omega)")
  }
  if (data$family == "student_t") priors <- c(priors, "nu ~ dgamma(2, 0.1)")
  law <- c(
    normal = "dnorm(%s, omega)", cauchy = "dt(%s, omega, 1)",
    student_t = "dt(%s, omega, nu)", bernoulli = "dbern(ilogit(%s))"
  )[[data$family]]
  text <- c("model { for (i in 1:length(y)) { y[i] ~", sprintf(law, eta), "}", priors, "}")
  start <- list(.RNG.name = "base::Mersenne-Twister", .RNG.seed = seed)
  model <- rjags::jags.model(textConnection(text), inputs, start, quiet = TRUE)
  update(model, 500, progress.bar = "none")
  wanted <- intersect(c("beta", "sigma", "nu", "sd"), variable.names(model))
  found <- rjags::jags.samples(model, wanted, draws, progress.bar = "none")
  do.call(cbind, lapply(found[wanted], function(own) t(matrix(own, ncol = draws))))
}

# spBayes cannot take our priors on the field, so its draws carry weights that turn its own into them.
spbayes <- function() {
  set.seed(seed)
  fit <- spBayes::spLM(
    y ~ 0 + x,
    coords = data$sites, cov.model = "exponential", verbose = FALSE,
    starting = list(phi = 1 / 300, sigma.sq = 0.2, tau.sq = 0.05),
    tuning = list(phi = 0.25, sigma.sq = 0.08, tau.sq = 0.3),
    priors = list(
      beta.Norm = list(rep(0, ncol(x)), diag(ncol(x)) / precision),
      phi.Unif = c(1 / 1200, 1 / 60), sigma.sq.IG = c(2, 0.4), tau.sq.IG = data$precision_prior
    ),
    n.samples = draws + 500
  )
  fit <- spBayes::spRecover(fit, start = 501, get.w = FALSE, verbose = FALSE)
  theta <- as.data.frame(fit$p.theta.recover.samples)
  log_weight <- 2.5 * log(theta$sigma.sq) + 0.4 / theta$sigma.sq - theta$sigma.sq / 2 +
    dlnorm(theta$phi, -data$range_prior[1], data$range_prior[2], log = TRUE)
  hyper <- cbind(sqrt(theta$tau.sq), sqrt(theta$sigma.sq), 1 / theta$phi)
  cbind(as.matrix(fit$p.beta.recover.samples), hyper, log_weight)
}

invisible(loadNamespace(c(MCMCpack = "MCMCpack", JAGS = "rjags", spBayes = "spBayes")[[arguments[1]]]))
sampler <- list(MCMCpack = mcmcpack, JAGS = jags, spBayes = spbayes)[[arguments[1]]]
used <- system.time(found <- sampler())
write.csv(found, file.path(folder, "draws.csv"), row.names = FALSE)
cat(used[["user.self"]] + used[["sys.self"]], file = file.path(folder, "seconds.txt"))
