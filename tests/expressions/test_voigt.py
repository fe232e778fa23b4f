"""The Voigt profile from its centre to its far wings, and from a Gaussian to a Lorentzian."""

import numpy as np
import pytest
from scipy import special
from support import posterior_of

from chalkfit.backends.stan.runtime import Evaluator
from chalkfit.backends.stan.sampler import nuts_for
from chalkfit.backends.stan.voigt import VOIGT
from chalkfit.errors import ModelError
from chalkfit.expressions import voigt
from chalkfit.language import parse_model

PLACES = np.r_[np.linspace(0, 36, 97), -np.geomspace(0.01, 1e9, 23)]
WIDTHS = [(1, gamma) for gamma in (0, 1e-30, 1e-6, 0.1, 1, 6.8, 12, 50, 1e7)] + [(0, 1), (1e-9, 1e-9)]
SLOPES = (voigt.slope_in_x, voigt.slope_in_sigma, voigt.slope_in_gamma)


def test_stan_has_scipys_values_and_our_slopes():
    code = f"functions {{ {VOIGT} }} parameters {{ vector[3] v; }} model {{ target += voigt(v[1], v[2], v[3]); }}"
    points = np.array([(x, *widths) for widths in WIDTHS for x in PLACES])
    values, gradients, _ = Evaluator(code, {}).density(points)
    truth = special.voigt_profile(*points.T)
    np.testing.assert_allclose(values, truth, rtol=1e-8)
    ours = np.transpose([slope(*points.T) for slope in SLOPES])
    # A slope passes through zero, so its error is judged against the height over the width too.
    sizes = np.abs(ours) + (truth / points[:, 1:].sum(axis=1))[:, None]
    assert (np.abs(gradients - ours) <= 1e-6 * sizes).all()


def test_slopes_without_a_gaussian_are_a_lorentzians():
    bottom = np.pi * (PLACES**2 + 4) ** 2
    np.testing.assert_allclose(voigt.slope_in_x(PLACES, 0, 2), -4 * PLACES / bottom, rtol=1e-12)
    np.testing.assert_allclose(voigt.slope_in_gamma(PLACES, 0, 2), (PLACES**2 - 4) / bottom, rtol=1e-12)
    # Blurring by a narrow Gaussian adds half its variance times the curvature.
    curvature = 4 * (3 * PLACES**2 - 4) / (bottom * (PLACES**2 + 4))
    np.testing.assert_allclose(voigt.slope_in_sigma(PLACES, 1e-7, 2), 1e-7 * curvature, rtol=1e-9)


@pytest.mark.parametrize("call", ["voigt(x - c, s, g)", "voigt(c, s * x, g)", "ifelse(x > 2, voigt(x, s, g), c)"])
def test_both_backends_agree_for_any_mix_of_rows_and_parameters(call):
    text = f"data x, y\nc ~ Normal(0, 1)\ns ~ HalfNormal(1)\ng ~ HalfNormal(1)\ny ~ Normal({call}, 0.1)"
    posterior = posterior_of(text, x=[1, 2, 3, 5], y=[0.3, 0.1, 0.05, 0.0])
    point = np.array([0.2, -0.3, 0.4])
    for for_reading in (False, True):
        _, gradient = nuts_for(posterior.coordinates, for_reading).log_density_and_gradient(point)
        np.testing.assert_allclose(gradient, posterior.gradient(point[None])[0], rtol=1e-6)


def test_widths_cannot_be_negative():
    assert np.isnan(voigt.profile(1.0, -1.0, 1.0))
    model = parse_model("s ~ Normal(1, 1)\nheight = voigt(0, s, 1)")
    assert model.parameters["s"].lower.value == 0
    with pytest.raises(ModelError, match="gamma is a width"):
        parse_model("data x\nheight = voigt(x, 1, -1)")


def test_jeffreys_is_refused_for_a_width():
    with pytest.raises(ModelError, match="s cannot have a Jeffreys prior"):
        posterior = posterior_of("data x, y\ns ~ Jeffreys()\ny ~ Normal(voigt(x, s, 1), 1)", x=[1, 2], y=[0.2, 0.1])
        posterior.log_density(np.zeros((1, 1)))
