"""Stan source for the logs of tail probabilities. Each function stands alone.

Stan's own CDFs underflow far out, and their gradients in the shapes are slow and lose digits. These sum a continued
fraction for the smaller tail by Steed's method, and Stan differentiates the loop. A whole-number shape ends a
fraction early, because one factor becomes zero, but the derivative still needs the later terms. So the loops do not
stop when the change is small. They stop on `bound`, a like product in which that factor cannot vanish.
"""

from string import Template

# Enough terms for any x while the shapes are below 1e10, and for all but the very centre at any shape.
_MOST_TERMS = 20000

_GAMMA = Template("""\
real $name(real a, real x) {
  if (!(a > 0 && x >= 0)) return not_a_number();
  if (x == 0) return $at_zero;
  if (x > 1e300) return $at_infinity;
  real front;
  if (a > 1e4 && x > a / 2) {
    front = a * log1p((x - a) / a) - (x - a) + 0.5 * log(a / (2 * pi())) - 1 / (12 * a);
  } else {
    front = a * log(x) - x - lgamma(a);
  }
  real fraction;
  real change;
  real d;
  real bound = 1;
  real m = 1;
  if (x < a + 2) {
    d = 1 / (1 + x / (a + 1) + (a + 1) * (a - x + 3) / (a + 3));
    change = a * square(x / (a + 1)) * d;
    fraction = a * (a - x + 1) / (a + 1) + change;
    while (bound > 1e-14 && m < $most_terms) {
      m += 1;
      real s = a + 2 * m - 1;
      real top = (a + m - 1) * m * square(x / s) * d;
      d = 1 / (m + m * x / s + (a + m) * (s - x + 2) / (s + 2) + top);
      change *= -top * d;
      fraction += change;
      bound *= top * d;
    }
    return $from_lower;
  }
  d = 1 / (x - a + 3);
  change = (a - 1) * d;
  fraction = x - a + 1 + change;
  while (bound > 1e-14 && m < $most_terms) {
    m += 1;
    real top = m * d;
    d = 1 / (x - a + 1 + 2 * m + (a - m) * top);
    change *= (m - a) * top * d;
    fraction += change;
    bound *= (abs(a - m) + 0.1) * top * d;
  }
  return $from_upper;
}""")

_SAME_TAIL, _OTHER_TAIL = "front - log(fraction)", "log1m_exp(front - log(fraction))"

_BETA = Template("""\
real log_beta_i(real a, real b, real x) {
  if (!(a > 0 && b > 0 && x >= 0 && x <= 1)) return not_a_number();
  if (x == 0) return negative_infinity();
  if (x == 1) return 0;
  real p = a;
  real q = b;
  real u = x;
  real gap = a * (1 - x) - b * x;
  real side = gap + 1 - 2 * x;
  if (side < 0) {
    p = b;
    q = a;
    u = 1 - x;
    gap = -gap;
  }
  real d = 1 / (1 + (q - 1) * u / (p + 1) + (p + 1) * (gap + 3 - u) / (p + 3));
  real change = p * (p + q) * (q - 1) * square(u / (p + 1)) * d;
  real fraction = p * (gap + 1) / (p + 1) + change;
  real bound = 1;
  real m = 1;
  while (bound > 1e-14 && m < $most_terms) {
    m += 1;
    real s = p + 2 * m - 1;
    real top = (p + m - 1) * (p + q + m - 1) * m * square(u / s) * d;
    d = 1 / (m + m * (q - m) * u / s + (p + m) * (gap + 1 + m * (2 - u)) / (s + 2) + (q - m) * top);
    change *= (m - q) * top * d;
    fraction += change;
    bound *= (abs(q - m) + 0.1) * top * d;
  }
  real log_tail = a * log(x) + b * log1m(x) - lbeta(a, b) - log(fraction);
  if (side < 0) return log1m_exp(log_tail);
  return log_tail;
}""")

_BETA_BINOMIAL = """\
real log_beta_binomial_p(real k, real n, real a, real b) {
  if (!(a > 0 && b > 0)) return not_a_number();
  if (k < 0) return negative_infinity();
  if (k >= n) return 0;
  real log_unit = lbeta(a + b, n + 1) - lbeta(b, n + 1) + log1p(a / (b + n));
  real term = 1;
  real total = 1;
  real j = 0;
  while (j + 1 <= k) {
    term *= (n - j) / (j + 1) * (a + j) / (b + (n - j - 1));
    total += term;
    if (total > 1e100) {
      log_unit += log(total);
      term /= total;
      total = 1;
    }
    j += 1;
  }
  return fmin(log_unit + log(total), 0);
}"""

TAIL_FUNCTIONS: dict[str, str] = {
    "log_gamma_p": _GAMMA.substitute(
        name="log_gamma_p",
        at_zero="negative_infinity()",
        at_infinity="0",
        from_lower=_SAME_TAIL,
        from_upper=_OTHER_TAIL,
        most_terms=_MOST_TERMS,
    ),
    "log_gamma_q": _GAMMA.substitute(
        name="log_gamma_q",
        at_zero="0",
        at_infinity="-x",
        from_lower=_OTHER_TAIL,
        from_upper=_SAME_TAIL,
        most_terms=_MOST_TERMS,
    ),
    "log_beta_i": _BETA.substitute(most_terms=_MOST_TERMS),
    "log_beta_binomial_p": _BETA_BINOMIAL,
}
