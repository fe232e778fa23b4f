"""Each trait that states a fact holds for the families that claim it, and for no other, by SciPy's account."""

import numpy as np
import pytest
from distributions.family_table import SHARES, TABLE, reference, reference_log_density
from scipy import stats

from chalkfit.distributions import FAMILIES, FLAT, NORMAL, Axis, Traits
from chalkfit.distributions.distribution import Member, Mixture, truncate
from chalkfit.expressions import INFINITY, ZERO, constant

CONTINUOUS = [name for name in TABLE if not FAMILIES[name].is_discrete]
COUNTS = [name for name in TABLE if FAMILIES[name].is_discrete]


def typical(name, **changed):
    family = FAMILIES[name]
    args = {argument.name: value for argument, value in zip(family.arguments, family.example, strict=True)}
    return reference(name, (args | changed).values())


def axes_on_which_it_is(shape, name):
    """The axes on which the family's quantiles are a straight line against those of `shape`."""
    quantiles = typical(name).ppf(SHARES)
    on_axes = {Axis.LINEAR: quantiles}
    if quantiles.min() > 0:
        on_axes[Axis.LOG] = np.log(quantiles)
    slopes = {axis: np.diff(values) / np.diff(shape.ppf(SHARES)) for axis, values in on_axes.items()}
    return [axis for axis, slope in slopes.items() if np.allclose(slope, slope[0])]


@pytest.mark.parametrize("name", CONTINUOUS)
def test_the_axes_on_which_it_is_normal_or_flat(name):
    traits = FAMILIES[name].traits
    assert axes_on_which_it_is(stats.norm, name) == ([traits.normal_on] if traits.normal_on else [])
    assert axes_on_which_it_is(stats.uniform, name) == ([traits.flat_on] if traits.flat_on else [])


@pytest.mark.parametrize("name", CONTINUOUS)
def test_a_power_tail_is_straight_on_log_axes(name):
    with np.errstate(all="ignore"):
        first, second = np.diff(typical(name).logpdf(np.array([1e8, 1e9, 1e10])))
    assert FAMILIES[name].traits.has_power_tail == (np.isfinite(first) and np.isclose(first, second))


@pytest.mark.parametrize("name", TABLE)
def test_location_and_scale_shift_and_stretch(name):
    traits = FAMILIES[name].traits
    assert bool(traits.location) == bool(traits.scale) == (typical(name).support()[0] == -np.inf)
    if traits.location:
        standard = typical(name, **{traits.location: 0, traits.scale: 1})
        moved = typical(name, **{traits.location: 7, traits.scale: 3})
        assert moved.ppf(SHARES) == pytest.approx(7 + 3 * standard.ppf(SHARES))


@pytest.mark.parametrize("name", CONTINUOUS)
def test_chosen_edges_move_with_the_arguments(name):
    doubled = reference(name, [2 * value for value in FAMILIES[name].example])
    assert FAMILIES[name].traits.has_chosen_edges == (doubled.support() != typical(name).support())


@pytest.mark.parametrize("name", COUNTS)
def test_counts_end_at_their_trials_or_nowhere(name):
    family, ceiling = FAMILIES[name], typical(name).support()[1]
    assert family.traits.has_trials == (ceiling == family.example[0])
    assert family.traits.counts_events == (ceiling == np.inf)


@pytest.mark.parametrize("name", [name for name in TABLE if name.startswith("Half")])
def test_a_half_has_twice_the_density_of_its_whole(name):
    whole, x = typical(name.removeprefix("Half"), mu=0), np.array([0.1, 1, 10])
    assert typical(name).logpdf(x) == pytest.approx(whole.logpdf(x) + np.log(2))


@pytest.mark.parametrize("name", [name for name in TABLE if FAMILIES[name].traits.wider])
def test_a_wider_family_has_the_same_values_and_one_more_argument(name):
    for wider in FAMILIES[name].traits.wider:
        assert typical(wider).support() == typical(name).support()
        assert FAMILIES[wider].is_discrete == FAMILIES[name].is_discrete
        assert len(FAMILIES[wider].arguments) == len(FAMILIES[name].arguments) + 1


@pytest.mark.parametrize("name", [name for name in TABLE if FAMILIES[name].traits.conjugacy])
def test_a_conjugate_update_is_the_prior_times_the_likelihood(name):
    family = FAMILIES[name]
    conjugacy = family.traits.conjugacy
    args = {argument.name: value for argument, value in zip(family.arguments, family.example, strict=True)}
    others = [value for key, value in args.items() if key != conjugacy.argument]
    x, unknown = typical(name).ppf(0.8), np.array([0.1, 0.3, 0.6, 0.9])

    def log_density(first, second):
        standard = (first / second, second**-0.5) if conjugacy.prior == "Normal" else (first, second)
        return reference_log_density(conjugacy.prior, standard, unknown)

    first, second = conjugacy.adds(x, *others)
    likelihood = reference_log_density(name, (args | {conjugacy.argument: unknown}).values(), x)
    assert np.diff(log_density(2 + first, 3 + second)) == pytest.approx(np.diff(log_density(2, 3) + likelihood))


def test_truncation_keeps_the_family_and_its_traits_and_mixing_does_not():
    normal = Member(NORMAL, (constant(1), constant(2)))
    assert normal.argument(normal.traits.scale).value == 2
    cut = truncate(normal, ZERO, INFINITY)
    assert (cut.family, cut.traits) == (NORMAL, NORMAL.traits)
    assert truncate(Member(FLAT, ()), ZERO, INFINITY).traits.flat_on is Axis.LINEAR
    mixture = Mixture(constant(0.5), normal, normal)
    for mixed in (mixture, truncate(mixture, ZERO, INFINITY)):
        assert (mixed.family, mixed.traits) == (None, Traits())
