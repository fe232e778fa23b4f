"""What a template takes from a table when it is told nothing, and how the user overrules it."""

import json
import re

import numpy as np
import pytest
from lab import DOSES, Lab, two_drugs
from lab_tables import CASES

import chalkfit


def tiers(draft):
    """The index of each tier of the hierarchy."""
    return tuple(dict.fromkeys(re.findall(r"^\w+\[([^\]]*)\] ~ .*_sd\)", draft.text, re.MULTILINE)))


def drafted(name, **options):
    return chalkfit.new(CASES[name].template, CASES[name].table(), **options)


@pytest.mark.parametrize("name", CASES)
def test_the_columns_and_the_hierarchy_suit_the_table(name):
    draft = drafted(name)
    assert (",".join(draft.columns.values()), tiers(draft)) == (CASES[name].expected, CASES[name].indices)
    assert chalkfit.read_model(draft.text).likelihoods


@pytest.mark.parametrize("name", ["two drugs and a trailing replicate", "pups in litters", "tumours over days"])
def test_neither_the_order_of_the_rows_nor_unrelated_columns_matter(name):
    table, random = CASES[name].table(), np.random.default_rng(1)
    order = random.permutation(len(next(iter(table.values()))))
    table = {header: cells[order] for header, cells in table.items()}
    table |= {f"text {n}": random.choice(list("abc"), len(order)) for n in range(7)}
    table |= {f"whole {n}": random.integers(0, 4, len(order)) for n in range(7)}
    table |= {f"real {n}": random.normal(size=len(order)) for n in range(6)}
    assert ",".join(chalkfit.new(CASES[name].template, table).columns.values()) == CASES[name].expected


@pytest.mark.parametrize(
    ("name", "options", "headers", "indices"),
    [
        ("drugs on every plate", {"within": "none"}, "Dose,y,Drug", ()),
        ("drugs on every plate", {"group": [], "within": []}, "Dose,y", ()),
        ("drugs on every plate", {"group": ["Drug", "Plate"]}, "Dose,y,Drug,Plate", ()),
        (
            "two drugs and a trailing replicate",
            {"within": "replicate"},
            "Dose,Response,Drug,Replicate",
            ("group, replicate",),
        ),
        ("replicates side by side", {"y": "Rep 2"}, "t,Rep 2", ()),
        ("mouse 1 to 3 in each group", {"paired": True}, "Area,Genotype,Mouse", ("mouse", "group, mouse")),
        ("both conditions on every day", {"paired": False}, "Speed,Condition,Date", ("group, date",)),
        ("before and after, in rows", {"paired": False}, "BP,Time", ()),
        ("one row for each mouse", {"paired": True}, "Glucose,Genotype,Mouse", ("mouse",)),
        ("errors that name their columns", {"dx": 0.5, "dy": "none"}, "mass,flux", ()),
    ],
)
def test_each_choice_can_be_overruled(name, options, headers, indices):
    draft = drafted(name, **options)
    assert (",".join(draft.columns.values()), tiers(draft)) == (headers, indices)


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("pups in litters", {}, '"Litter" are not independent'),
        ("mouse 1 to 3 in each group", {}, 'another mouse in each level of "Genotype"'),
        ("a plate for each drug", {}, 'only one level of "Plate"'),
        ("two drugs and a trailing replicate", {"group": "none"}, '"Drug" are pooled'),
        ("replicates side by side", {}, 'stacks 2 replicates, "Rep 1" and "Rep 2"'),
        ("replicates side by side", {"y": "Average"}, 'could also be "Rep 1" or "Rep 2"'),
        ("errors of x alone, in two species", {}, "its scatter is estimated"),
        ("before and after, in columns", {"paired": False}, "not as pairs"),
    ],
)
def test_the_comments_say_what_was_done(name, options, words):
    draft = drafted(name, **options)
    comments = " ".join(line.lstrip("# ") for line in draft.text.splitlines() if line.startswith("#"))
    assert words in " ".join(draft.notes) and words in comments


def test_two_drugs_keep_their_own_ec50():
    table = CASES["two drugs and a trailing replicate"].table()
    estimates = chalkfit.fit(chalkfit.new("hill", table).text, table, method="map").estimates
    for name, truth in {"EC50[A]": 0.5, "EC50[B]": 4}.items():
        assert abs(estimates[name].map - truth) < 4 * estimates[name].map_sd < truth


def test_a_vehicle_is_the_control_of_every_drug():
    lab = Lab({"Drug": ["A", "B"], "Dose": DOSES, "n": [1, 2]}, seed=0)
    table = {"Drug": np.where(lab["Dose"] > 0, lab["Drug"], "DMSO"), "Dose": lab["Dose"], "y": two_drugs(lab)}
    draft = chalkfit.new("hill", table)
    assert "\nbaseline ~" in draft.text and 'for a curve in "DMSO"' in " ".join(draft.notes)


@pytest.mark.parametrize(
    ("name", "cluster", "is_paired"),
    [("pups in litters", "Litter", False), ("before and after, in rows", "ID", True)],
)
def test_the_error_of_a_difference_is_that_of_the_clusters_means(name, cluster, is_paired):
    table = CASES[name].table()
    draft = chalkfit.new("two-conditions", table)
    y, group = table[draft.columns["y"]], table[draft.columns["group"]]
    control, other = (
        np.array(
            [y[(group == level) & (table[cluster] == own)].mean() for own in np.unique(table[cluster][group == level])]
        )
        for level in sorted(set(group), key=lambda level: level not in ("control", "pre"))
    )
    variance = np.var(other - control, ddof=1) if is_paired else control.var(ddof=1) + other.var(ddof=1)
    free = len(control) - 1 if is_paired else 2 * len(control) - 2
    error = np.sqrt(variance / len(control))
    found = chalkfit.fit(draft.text, table).estimates["difference"]
    assert found.mean == pytest.approx(other.mean() - control.mean(), abs=4.5 * found.sd / np.sqrt(1000))
    # A Student's t, with a degree of freedom less if the prior is flat in the spread; and 10% for the draws.
    assert 0.9 * np.sqrt(free / (free - 2)) < found.sd / error < 1.1 * np.sqrt(free / (free - 3))


def test_pairs_in_two_columns_are_compared_by_their_differences():
    table = CASES["before and after, in columns"].table()
    found = chalkfit.fit(chalkfit.new("two-conditions", table).text, table, method="map").estimates["difference"]
    change = table["After"] - table["Before"]
    assert (found.map, found.map_sd) == pytest.approx((change.mean(), change.std() / np.sqrt(len(change))), rel=0.01)


@pytest.mark.parametrize(("count", "dy", "method"), [(25, "dy", "auto"), (2000, "none", "map")])
def test_errors_in_x_do_not_flatten_the_slope(count, dy, method):
    random = np.random.default_rng(2)
    truth = random.normal(5, 2, count)
    table = {"x": truth + random.normal(0, 1, count), "dx": np.ones(count)}
    table |= {"y": 1 + 2 * truth + random.normal(0, 1.5, count), "dy": np.full(count, 1.5)}
    fit = chalkfit.fit(chalkfit.new("errors-in-x", table, dy=dy).text, table, method=method)
    slope = fit.estimates["slope"]
    value, error = (slope.map, slope.map_sd) if method == "map" else (slope.mean, slope.sd)
    # By the method of moments, which a plain line misses by a fifth.
    expected = np.cov(table["x"], table["y"])[0, 1] / (table["x"].var(ddof=1) - 1)
    assert fit.status != "fail" and abs(value - expected) < error


def test_without_data_the_hierarchy_is_taken_on_trust():
    draft = chalkfit.new("two-conditions", within=["day", "dish"], paired=True)
    assert tiers(draft)[:2] == ("day", "group, day") and tiers(draft)[-1] == "group, day, dish"
    assert chalkfit.read_model(draft.text).likelihoods


def test_the_command_says_what_it_chose(command, examples):
    written = command("new", "two-conditions", "replicates.csv", "--out", "mine.model")
    assert 'day = "day"' in written.stdout and "not independent" in written.stdout and "--within none" in written.stderr
    pooled = json.loads(command("new", "two-conditions", "replicates.csv", "--within", "none", "--json").stdout)
    assert list(pooled["columns"]) == ["y", "group"] and 'Not used: "day".' in pooled["notes"]
