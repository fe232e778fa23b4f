"""Angles are fitted on the circle.

For evenly spaced times, a known amplitude and a known scatter, the posterior of a phase is exactly a von Mises.
"""

import json
import zipfile

import numpy as np
import pytest
from scipy import special, stats
from support import ERRORS, assert_matches, posterior_of

import chalkfit
from chalkfit.binding.prior import draw_prior
from chalkfit.calibration.trial import run_trial

TURN = 2 * np.pi
X = np.arange(12) * TURN / 12
WAVE = "data x, y\nphi ~ Uniform(0, 2 * pi)\ny ~ Normal(cos(x - phi), 0.2)\n"
BY_GROUP = "data x, y, g\nphi[g] ~ Uniform(0, 2 * pi)\ny ~ Normal(cos(x - phi[g]), 0.2)\n"
FULL = """
data x, y
c ~ Normal(0, 5)
A ~ HalfNormal(3)
s ~ HalfNormal(1)
phi ~ Uniform(0, 2 * pi)
y ~ Normal(c + A * cos(x - phi), s)
"""
# Of the von Mises, for data with the amplitude 1: the rows times the amplitudes, over twice the variance.
KAPPA = 12 / (2 * 0.2**2)
# It has no part in the first harmonic, and so leaves the posterior of the phase as it is.
SCATTER = 0.2 * np.sin(5 * X) + 0.14 * np.cos(6 * X)


def wave(phase, amplitude=1.0):
    return {"x": X, "y": amplitude * np.cos(X - phase) + SCATTER}


def waves(**phases):
    y = np.concatenate([wave(phase)["y"] for phase in phases.values()])
    return {"x": np.tile(X, len(phases)), "y": y, "g": np.repeat(list(phases), len(X))}


def log_evidence(data, kappa=KAPPA):
    squares = np.sum(data["y"] ** 2) + len(X) / 2
    return -len(X) * np.log(0.2 * np.sqrt(TURN)) - squares / (2 * 0.2**2) + np.log(special.i0(kappa))


def assert_on_grid(estimate, truth):
    found = [estimate.lower, estimate.median, estimate.upper]
    assert found == pytest.approx(truth.ppf([0.025, 0.5, 0.975]), abs=0.03 * truth.std())


class VonMises:
    """On the turn around its centre, with the moments of a distribution on a line."""

    def __init__(self, centre, kappa=KAPPA):
        self.centre, self.around_zero = centre, stats.vonmises_line(kappa)

    def mean(self):
        return self.centre

    def std(self):
        return self.around_zero.std()

    def cdf(self, x):
        return self.around_zero.cdf(x - self.centre)

    def ppf(self, p):
        return self.centre + self.around_zero.ppf(p)


@pytest.mark.parametrize("phase", [0.02, 6.25])
def test_a_phase_at_the_ends_of_its_range_is_one_mode(phase):
    fit = chalkfit.fit(WAVE + "hours = phi * 24 / (2 * pi)", wave(phase), method="mcmc")
    assert_matches(fit.estimates["phi"], VonMises(phase))
    assert fit.estimates["hours"].mean == pytest.approx(fit.estimates["phi"].mean * 24 / TURN)
    assert fit.log_evidence == pytest.approx(log_evidence(wave(phase)), abs=ERRORS * fit.log_evidence_error + 1e-3)
    assert fit.status == "ok"
    assert "runs across the ends of its range, 0 to 6.283" in fit.notes[0]


def test_the_mode_and_the_grid_are_on_the_circle():
    at_mode = chalkfit.fit(WAVE, wave(0.02), method="map")
    assert at_mode.estimates["phi"].map == pytest.approx(0.02, abs=1e-4)
    assert at_mode.estimates["phi"].map_sd == pytest.approx(KAPPA**-0.5, rel=1e-3)
    gridded = chalkfit.fit(WAVE, wave(0.02), method="grid")
    assert_on_grid(gridded.estimates["phi"], VonMises(0.02))
    assert at_mode.status == gridded.status == "ok"


@pytest.mark.parametrize(
    ("axis", "centre"),
    [
        (np.linspace(0, TURN, 400), 0.02),
        (np.linspace(-np.pi, np.pi, 400, endpoint=False), 0.02),
        (np.linspace(-0.5, 0.5, 100), 0.02),
        (np.linspace(5.8, 6.8, 100), 0.02 + TURN),
    ],
)
def test_given_axes_may_lie_on_any_turn(axis, centre):
    fit = chalkfit.fit(WAVE, wave(0.02), method="grid", axes={"phi": axis})
    assert_on_grid(fit.estimates["phi"], VonMises(centre))
    assert fit.log_evidence == pytest.approx(log_evidence(wave(0.02)), abs=0.01)
    assert fit.status == "ok"


def test_an_axis_that_cuts_the_peak_fails():
    fit = chalkfit.fit(WAVE, wave(0.02), method="grid", axes={"phi": np.linspace(0, 1, 100)})
    assert "goes on below phi = 0" in fit.checks["convergence"].message


@pytest.mark.parametrize(
    ("prior", "curve", "peak", "per_radian"),
    [
        ("Uniform(-pi, pi)", "cos(x - a)", 3.12, 1),
        ("Uniform(0, 6.28)", "cos(x - a)", 0.02, 1),
        ("Uniform(-3.14, 3.14)", "cos(x - a)", -3.12, 1),
        ("Flat() where 0 < a < 2 * pi", "cos(x) * cos(a) + sin(x) * sin(a)", 0.02, 1),
        ("Uniform(0, 360)", "cos(x - a * pi / 180)", 0.02, 360 / TURN),
        ("Uniform(0, 24)", "cos(x - 2 * pi * a / 24)", 6.26, 24 / TURN),
        ("Uniform(0, 1)", "cos(x - 2 * pi * a)", 0.02, 1 / TURN),
        ("Uniform(0, 3.14)", "2 * cos(x / 2 - a)^2 - 1", 0.02, 1 / 2),
    ],
)
def test_a_turn_may_be_written_in_many_ways(prior, curve, peak, per_radian):
    fit = chalkfit.fit(f"data x, y\na ~ {prior}\ny ~ Normal({curve}, 0.2)", wave(peak), method="map")
    assert fit.estimates["a"].map / per_radian == pytest.approx(peak, abs=1e-4)
    assert fit.estimates["a"].map_sd / per_radian == pytest.approx(KAPPA**-0.5, rel=1e-3)
    assert fit.status == "ok"


@pytest.mark.parametrize(
    ("prior", "curve"),
    [
        ("Uniform(0, 6)", "cos(x - a)"),
        ("Uniform(0, pi)", "cos(x - a)"),
        ("Uniform(0, 2 * pi)", "cos(x - a) + a / 1e9"),
        ("Uniform(0, 2 * pi)", "cos(x - a) + sin(a / 3) / 100"),
        ("Uniform(0, 12)", "cos(a * x)"),
        ("Normal(1, 2) where 0 < a < 2 * pi", "cos(x - a)"),
    ],
)
def test_what_does_not_repeat_over_a_flat_prior_keeps_its_range(prior, curve):
    fit = chalkfit.fit(f"data x, y\na ~ {prior}\ny ~ Normal({curve}, 0.2)", wave(0.02), method="map")
    assert not fit.bound.windows


def test_a_phase_that_another_prior_uses_plainly_keeps_its_range():
    model = WAVE.replace("cos(x - phi)", "b + cos(x - phi)") + "b ~ Normal(phi, 1)"
    assert not chalkfit.fit(model, wave(0.02), method="map").bound.windows


def test_a_peak_clear_of_the_ends_stays_without_a_note():
    fit = chalkfit.fit(WAVE, wave(2), method="map")
    assert fit.bound.quantities[0].range == pytest.approx((0, TURN))
    assert not fit.notes


@pytest.mark.parametrize("amplitude", [0.01, 0.002])
def test_an_angle_that_is_hardly_measured_has_no_prior_to_widen(amplitude):
    fit = chalkfit.fit(WAVE, wave(0.3, amplitude), method="mcmc")
    estimate, start = fit.estimates["phi"], fit.bound.windows["phi"].starts[0]
    truth = stats.vonmises(KAPPA * amplitude, 0.3)  # Its CDF rises by 1 with each turn.
    for p, found in ((0.025, estimate.lower), (0.5, estimate.median), (0.975, estimate.upper)):
        below = truth.cdf(found) - truth.cdf(start)
        assert below == pytest.approx(p, abs=ERRORS * np.sqrt(p * (1 - p) / estimate.ess))
    assert start == pytest.approx(0.3 - np.pi, abs=0.4)
    assert fit.checks["boundary"].status == "ok"
    assert any("covers most of the circle" in note for note in fit.notes) == (amplitude == 0.002)


def test_an_angle_without_any_effect_keeps_its_prior():
    fit = chalkfit.fit(WAVE.replace("cos(x", "(x < 0) * cos(x"), wave(0, amplitude=0), method="mcmc")
    assert_matches(fit.estimates["phi"], stats.uniform(0, TURN))
    assert fit.checks["boundary"].status == "ok"


def test_the_seam_passes_between_two_opposite_modes():
    fit = chalkfit.fit(FULL.replace("HalfNormal(3)", "Normal(0, 3)"), wave(0.02), method="map")
    assert "2 separate modes" in fit.checks["modes"].message
    assert fit.checks["boundary"].status == "ok"


@pytest.mark.parametrize(("first", "second"), [(6.25, 0.05), (5.2, 1.0), (1.0, 5.2)])
def test_a_difference_goes_the_short_way_round(first, second):
    model = BY_GROUP + 'hours[g] = phi[g] * 24 / (2 * pi)\nshift = (hours["B"] - hours["A"]) * 2 * pi / 24'
    fit = chalkfit.fit(model, waves(A=first, B=second, C=3))
    shortest = np.angle(np.exp(1j * (second - first)))
    assert_matches(fit.estimates["shift"], stats.norm(shortest, np.sqrt(2) * VonMises(0).std()))
    assert_matches(fit.estimates["phi[C]"], VonMises(3))
    assert {fit.checks[name].status for name in ("modes", "boundary", "prior_sensitivity")} == {"ok"}
    assert not any("long way" in note for note in fit.notes)


def test_every_level_goes_the_short_way_from_a_reference():
    model = BY_GROUP + 'shift[g] = phi[g] - phi["B"]'
    fit = chalkfit.fit(model, waves(A=2.8, B=0.2, C=3.9, D=6.2), method="map")
    shifts = [fit.estimates[f"shift[{level}]"].map for level in "ABCD"]
    assert shifts == pytest.approx([2.6, 0, 3.7 - TURN, 6 - TURN], abs=1e-3)


def test_a_difference_that_cannot_go_the_short_way_has_a_note():
    model = BY_GROUP + 'ab = phi["B"] - phi["A"]\nbc = phi["C"] - phi["B"]\nca = phi["A"] - phi["C"]'
    fit = chalkfit.fit(model, waves(A=1, B=3, C=5), method="map")
    assert "The angles in ca may be more than half a turn apart" in fit.notes[0]


def test_a_shift_of_some_rows_is_an_angle():
    model = WAVE.replace("x - phi", 'x - phi - shift * (g == "B")') + "data g\nshift ~ Uniform(-pi, pi)"
    fit = chalkfit.fit(model, waves(A=0.02, B=3.15), method="map")
    assert fit.estimates["shift"].map == pytest.approx(3.13, abs=1e-3)
    assert list(fit.objections) == ["predictive"]  # The two waves of SCATTER beat, so it does grow along x.


def test_a_condition_on_an_angle_means_the_written_range():
    fit = chalkfit.fit(WAVE + "late = phi > pi\nsigned = ifelse(late, phi - 2 * pi, phi)", wave(6.25))
    share = VonMises(6.25).cdf(TURN)
    error = np.sqrt(share * (1 - share) / fit.estimates["phi"].ess)
    assert fit.estimates["late"].mean == pytest.approx(share, abs=ERRORS * error)
    assert_matches(fit.estimates["signed"], VonMises(6.25 - TURN))


def test_a_hierarchy_may_share_a_phase():
    model = WAVE.replace("x - phi", "x - phi - shift[g]") + "data g\nshift[g] ~ Normal(0, tau)\ntau ~ HalfNormal(0.3)"
    estimate = chalkfit.fit(model, waves(A=-0.18, B=0.22, C=-0.08, D=0.12)).estimates["phi"]
    assert estimate.mean == pytest.approx(0.02, abs=ERRORS * estimate.sd / np.sqrt(estimate.ess))


@pytest.fixture(scope="module")
def grouped():
    return chalkfit.fit(BY_GROUP, waves(A=0.02, B=6.25))


def test_draws_from_the_prior_lie_in_the_windows(grouped):
    drawn = draw_prior(grouped.bound, np.random.default_rng(0), 1000)
    assert (np.abs(drawn - [0.02, 6.25]) < np.pi + 0.02).all()


def test_a_saved_fit_keeps_its_windows(grouped, tmp_path):
    grouped.save(tmp_path / "fit.chalkfit")
    again = chalkfit.load(tmp_path / "fit.chalkfit")
    assert again.to_dict() == grouped.to_dict()
    assert again.bound.quantities == grouped.bound.quantities


def test_a_saved_window_must_suit_the_model(grouped, tmp_path):
    grouped.save(tmp_path / "fit.chalkfit")
    with zipfile.ZipFile(tmp_path / "fit.chalkfit") as whole, zipfile.ZipFile(tmp_path / "bad", "w") as damaged:
        manifest = json.loads(whole.read("fit.json"))
        manifest["windows"]["phi"]["starts"].pop()
        for name in whole.namelist():
            damaged.writestr(name, json.dumps(manifest) if name == "fit.json" else whole.read(name))
    with pytest.raises(chalkfit.DataError, match="window of phi"):
        chalkfit.load(tmp_path / "bad")


def test_the_prior_is_drawn_under_the_whole_posterior(grouped):
    from chalkfit import figures

    for panel, peak in zip(figures.prior_posterior(grouped).axes, (0.02, 6.25), strict=True):
        prior, posterior = (line.get_xdata() for line in panel.lines)
        assert [prior.min(), prior.max()] == pytest.approx([peak - np.pi, peak + np.pi], abs=0.02)
        assert posterior.min() < peak - 0.15 < peak + 0.15 < posterior.max()


@pytest.mark.parametrize(("fitted", "true"), [(0.02, TURN - 0.01), (6.27, 0.01)])
def test_calibration_counts_the_true_value_on_the_turn_of_the_fit(fitted, true):
    bound = posterior_of(WAVE + "hours = phi * 24 / (2 * pi)", **wave(fitted)).bound
    trial = run_trial(bound, {"phi": true, "hours": true * 24 / TURN}, "grid", seed=1)
    assert trial.placings["phi"].is_in_50
    assert trial.placings["hours"].is_in_50
