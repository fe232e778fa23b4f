// A drug is absorbed from the gut, and cleared from the blood by an enzyme that saturates.
// The equations have no solution in closed form, so Stan integrates them.
functions {
  vector rates(real t, vector c, real k_a, real V_max, real K_m) {
    real absorbed = k_a * c[1];
    return [-absorbed, absorbed - V_max * c[2] / (K_m + c[2])]';
  }
}
data {
  int<lower=1> N;
  array[N] real<lower=0> time;  // h
  vector<lower=0>[N] conc;      // mg/L
  real<lower=0> dose;           // mg per litre of the body's volume
}
parameters {
  real<lower=0> k_a;    // 1/h
  real<lower=0> V_max;  // mg/L/h
  real<lower=0> K_m;    // mg/L
  real<lower=0> sigma;  // relative scatter
}
transformed parameters {
  vector[N] expected = to_vector(ode_rk45(rates, [dose, 0]', 0, time, k_a, V_max, K_m)[:, 2]);
}
model {
  k_a ~ lognormal(0, 1);
  V_max ~ lognormal(0, 1);
  K_m ~ lognormal(1, 1);
  sigma ~ lognormal(-2.5, 1);
  conc ~ lognormal(log(expected), sigma);
}
generated quantities {
  real half_life = log(2) * K_m / V_max;  // h, once the enzyme is no longer saturated
  vector[N] log_lik;
  for (n in 1:N) {
    log_lik[n] = lognormal_lpdf(conc[n] | log(expected[n]), sigma);
  }
  array[N] real conc_rep = lognormal_rng(log(expected), sigma);
}
