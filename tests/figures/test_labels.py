import re
from pathlib import Path

import numpy as np
import pytest
from figures.overlaps import clipped_texts, drawn_texts, overlapping_texts
from hypothesis import given, settings
from hypothesis import strategies as st

import chalkfit
from chalkfit import figures
from chalkfit.figures.labels import literal, tell_apart, width_of

EXAMPLE = Path(__file__).parents[2] / "examples" / "standard_curve"
SETTINGS = [(dose, hours) for dose in (0.1, 1, 10, 100) for hours in (2, 24, 48)]
SHORT = [f"Nocodazole {dose} µM, {hours} h washout" for dose, hours in SETTINGS]
LONG = [f"HeLa cells treated with {dose} µM nocodazole, washed out for {hours} h and fixed" for dose, hours in SETTINGS]
WORDS = st.sampled_from(["wild type", "10 µM", "100 µM", "plate_1", "plate_10", "WWWWWWWWWWWWWWWWWWWWWWWW", "a", "$x$"])


@settings(max_examples=60)
@given(st.sets(st.lists(WORDS, min_size=1, max_size=8).map(" ".join), min_size=1, max_size=8), st.integers(10, 30))
def test_labels_stay_distinct_and_within_their_room(names, width):
    texts = tell_apart(sorted(names), width, lines=2).texts
    assert len(set(texts)) == len(names)
    lines = [text.replace(r"\$", "$").split("\n") for text in texts]
    assert max(map(len, lines)) <= 2 and max(width_of(line) for own in lines for line in own) <= width


@pytest.mark.parametrize("names", [SHORT, LONG])
@pytest.mark.parametrize(("width", "lines"), [(18, 1), (12, 2), (30, 3)])
def test_a_number_keeps_its_digits_and_its_unit(names, width, lines):
    texts, shared = tell_apart(names, width, lines)
    for text, (dose, hours) in zip(texts, SETTINGS, strict=True):
        assert re.findall(r"[\d.]+ \w+", text) == [f"{dose} µM", f"{hours} h"]
        assert "ocodazole" in text + shared


def test_the_last_word_stays_if_only_it_tells_two_names_apart():
    kinds = ["wild type from the old freezer stock", "double mutant purified on a nickel column"]
    names = [f"{kind}, {degrees}" for kind in kinds for degrees in (25, 37)]
    assert [text.split()[-1] for text in tell_apart([*names, "blank"], 14, 1).texts[:4]] == ["25", "37"] * 2


def test_one_long_label_loses_whole_words_from_its_middle():
    assert (
        literal("uptake of the labelled sugar by starved cells (pmol/min)", 32, 1) == "uptake of the … cells (pmol/min)"
    )


def table(names):
    t = np.tile([0.0, 1, 2], len(names))
    return {"condition": np.repeat(names, 3), "t": t, "y": np.exp(-t) + np.random.default_rng(0).normal(0, 0.1, len(t))}


def assert_legible(figure, count):
    assert overlapping_texts(figure) == [] and clipped_texts(figure) == []
    named = [text for text, _ in drawn_texts(figure) if re.search(r"\d µM", text)]
    assert len(set(named)) == count


@pytest.mark.parametrize("names", [SHORT, LONG], ids=["short", "long"])
def test_conditions_can_be_read_in_every_figure(names):
    model = "data condition, t, y\nk[condition] ~ LogNormal(0, 1)\ny ~ Normal(exp(-k[condition] * t), 0.1)"
    fit = chalkfit.fit(model, table(names), method="map")
    assert_legible(figures.fit(fit), 12)
    assert_legible(chalkfit.plot(fit, x="condition", size=85), 12)
    assert_legible(figures.intervals(fit, "k"), 12)
    assert_legible(figures.corner(fit, list(fit.estimates)[:4]), 4)
    assert_legible(figures.scatter(chalkfit.explore(table(names), by="condition")), 12)


def test_the_ticks_of_a_corner_plot_stay_apart_and_give_a_scale():
    corner = figures.corner(chalkfit.fit(EXAMPLE / "standard_curve.model", EXAMPLE / "standard_curve.csv"))
    assert overlapping_texts(corner) == [] and clipped_texts(corner) == []
    assert min(len(ax.get_xticks()) for ax in corner.axes) >= 2
