// Every benchmark model, chosen by the data, so that Stan compiles once.
data {
  int n, p, levels, edge_count, sites;
  int family;  // 1 normal, 2 cauchy, 3 student_t, 4 bernoulli, 5 poisson
  int latent;  // 0 none, 1 groups, 2 sites, 3 areas
  int has_precision_prior;
  matrix[n, p] x;
  vector[n] y, exposure;
  array[n] int counts, codes;
  array[2, edge_count] int edges;
  matrix[sites, sites] distances;
  vector[2] precision_prior, range_prior;
  real width, scaling;
}
parameters {
  vector[p] beta;
  array[family <= 3] real<lower=0> scale;
  array[family == 3] real<lower=0> nu;
  array[latent > 0] real<lower=0> sd_;
  array[latent == 2] real<lower=0> range;
  array[latent == 3] real<lower=0, upper=1> mixing;
  vector[latent == 2 && family == 1 ? 0 : levels] z;
  array[latent == 3] sum_to_zero_vector[max(levels, 1)] smooth;
}
transformed parameters {
  array[family <= 3] real sigma = has_precision_prior ? inv_sqrt(scale) : scale;
}
model {
  beta ~ normal(0, width);
  if (has_precision_prior) scale ~ gamma(precision_prior[1], precision_prior[2]);
  else scale ~ std_normal();
  nu ~ gamma(2, 0.1);
  sd_ ~ normal(0, latent == 3 ? 5 : 1);
  if (latent == 1) {
    z ~ std_normal();
    y ~ normal_id_glm(x, (sd_[1] * z)[codes], beta, sigma[1]);
  } else if (latent == 2) {
    matrix[n, n] covariance = square(sd_[1]) * exp(distances * (-1 / range[1]));
    range ~ lognormal(range_prior[1], range_prior[2]);
    if (family == 1) {
      y ~ multi_normal_cholesky(x * beta, cholesky_decompose(add_diag(covariance, square(sigma[1]))));
    } else {
      z ~ multi_normal_cholesky(x * beta, cholesky_decompose(covariance));
      counts ~ poisson_log(z + exposure);
    }
  } else if (latent == 3) {
    vector[levels] effect = sqrt(mixing[1] / scaling) * smooth[1] + sqrt(1 - mixing[1]) * z;
    z ~ std_normal();
    mixing ~ beta(0.5, 0.5);
    target += -0.5 * dot_self(smooth[1][edges[1]] - smooth[1][edges[2]]);
    counts ~ poisson_log_glm(x, exposure + sd_[1] * effect[codes], beta);
  } else if (family == 1) y ~ normal_id_glm(x, 0, beta, sigma[1]);
  else if (family == 2) y ~ cauchy(x * beta, sigma[1]);
  else if (family == 3) y ~ student_t(nu[1], x * beta, sigma[1]);
  else counts ~ bernoulli_logit_glm(x, 0, beta);
}
