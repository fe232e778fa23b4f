"""Diluted samples, and tables of unknowns that are a whole plate.

The curve is a straight line whose draws are its exact posterior, so the answers have closed forms.
"""

import csv
import io
from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats

import chalkfit
from chalkfit.errors import ChalkfitError, DataError
from chalkfit.prediction.dilution.factors import read_dilutions
from chalkfit.tables import table_of

SIGMA = 0.2
X = np.repeat([1.0, 2, 4, 6, 8, 10], 2)
Y = (1 + 2 * X + np.random.default_rng(1).normal(0, SIGMA, len(X))).round(3)
DESIGN = np.c_[np.ones(len(X)), X]
BEST = np.linalg.lstsq(DESIGN, Y)[0]
COVARIANCE = SIGMA**2 * np.linalg.inv(DESIGN.T @ DESIGN)


def line_fit(columns="data x, y", curve="a + b * x", data=None, **options):
    """With draws that have exactly the mean and the covariance of the posterior."""
    text = f"{columns}\na ~ Flat()\nb ~ Flat()\ny ~ Normal({curve}, {SIGMA})"
    fit = chalkfit.fit(text, data or {"x": X, "y": Y}, method="map", **options)
    scores = stats.norm.ppf((np.arange(16) + 0.5) / 16)
    pairs = np.reshape(np.meshgrid(scores, scores), (2, -1)) / scores.std()
    a, b = BEST[:, None] + np.linalg.cholesky(COVARIANCE) @ pairs
    return replace(fit, draws={"a": a[None], "b": b[None]}, checks={})


@pytest.fixture(scope="module")
def line():
    return line_fit()


def on_line(x):
    return BEST[0] + BEST[1] * np.asarray(x, float)


def diluted(fit, factors, readings):
    table = {"tube": ["A"] * len(factors), "d": factors, "y": readings}
    (unknown,) = chalkfit.predict(fit, unknowns=table, sample="tube", dilution="d").unknowns
    return unknown


def factors_of(cells, header="Dilution"):
    return read_dilutions(table_of({header: cells}).column(header))


@pytest.mark.parametrize(
    ("cells", "factors"),
    [
        (["10", "1:10", "1/10", "10x", "X10", "10×", "1 in 10", "10-fold", "1 : 10", "1+9", "10^1", "2/20"], [10] * 12),
        (["Neat", "1:1", "1:2", "1:2.5", "1:1,000", "1:12.800", "1e3"], [1, 1, 2, 2.5, 1000, 12800, 1000]),
        (["neat", "1", "0.1", "1e-3", "10^-5", "0.25"], [1, 1, 10, 1000, 1e5, 4]),
        ([1, 1 / 3, 1 / 9], [1, 3, 9]),
    ],
)
def test_dilutions_are_read_however_they_are_written(cells, factors):
    assert factors_of(cells).factors.tolist() == factors


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        *(
            ([cell], "is not a dilution")
            for cell in ["10:1", "10/1", "0", "-3", "10%", "02:40", "1:3.162", ">10", "1:0"]
        ),
        *(([cell], "spreadsheet") for cell in ["01:10:00", "10-Jan", "2026-01-10", "0.111111111", "0.048611"]),
        (["0.1", "10"], "not clear which way"),
        (["1:1", "10"], "undiluted, or equal volumes"),
        (["10", ""], "is empty"),
    ],
)
def test_a_dilution_that_could_mean_two_things_is_refused(cells, message):
    with pytest.raises(DataError, match=message):
        factors_of(cells)


def test_the_direction_is_said_plainly_and_other_measures_are_refused():
    assert '"0.1" is read as 10x: 1 part of sample in 10' in factors_of([0.1]).notes[0]
    for header in ("Dilution (%)", "log10 dilution"):
        with pytest.raises(ChalkfitError, match="percentages, logarithms or steps"):
            factors_of([1, 2], header)


def test_one_dilution_scales_the_answer(line):
    (plain,) = chalkfit.predict(line, measured=[9, 9.3]).unknowns
    found = diluted(line, ["1:50", "1:50"], [9, 9.3])
    expected = 50 * np.array([plain.lower, plain.estimate, plain.upper])
    assert [found.lower, found.estimate, found.upper] == pytest.approx(expected)


def test_dilutions_in_range_are_combined_as_by_generalised_least_squares(line):
    factors = np.array([2.0, 2, 4, 8, 8, 8])
    readings = on_line(16 / factors) + np.array([0.2, -0.1, 0.15, -0.2, 0.1, 0])

    def score(c):
        """Of the residuals along the direction in which c moves them, with the curve's doubt shared."""
        rows = np.c_[np.ones(len(factors)), c / factors]
        weights = np.linalg.solve(SIGMA**2 * np.eye(len(factors)) + rows @ COVARIANCE @ rows.T, 1 / factors)
        return weights @ (readings - rows @ BEST) / np.sqrt(weights @ (1 / factors))

    truth = [optimize.brentq(lambda c, z=z: score(c) - z, 10, 20) for z in stats.norm.ppf([0.975, 0.5, 0.025])]
    found = diluted(line, [1, *factors, 100], [on_line(16), *readings, on_line(0.16)])
    assert [found.lower, found.estimate, found.upper] == pytest.approx(truth, abs=0.01 * (truth[2] - truth[0]))
    assert (found.outcome, found.note) == ("ok", "")
    assert (found.dilutions_used, found.dilutions_left_out) == ("2x, 4x, 8x", "1x (too high); 100x (too low)")


@pytest.mark.parametrize(
    ("x", "outcome", "lower", "upper"),
    [
        ([900, 30], "above_range", 300, None),
        ([0.3, 0.01], "below_range", None, 1),
        ([15, 0.5], "between_dilutions", 10, 30),
    ],
)
def test_a_sample_with_no_dilution_in_range_gets_the_nearest_limits(line, x, outcome, lower, upper):
    found = diluted(line, [1, 30], on_line(x))
    assert (found.outcome, found.estimate, found.lower, found.upper) == (outcome, None, lower, upper)


@pytest.mark.parametrize(
    "x",
    [[4, 8], [5, 40], [0.2, 5], [0.2, 40], [40, 0.1]],
    ids=["matrix", "hook", "deep hook", "hook with none in range", "gap"],
)
def test_dilutions_that_disagree_give_no_number(line, x):
    found = diluted(line, [1, 2], on_line(x))
    assert (found.outcome, found.estimate, found.lower, found.upper) == ("dilutions_disagree", None, None, None)
    assert "1x gives" in found.note and "2x gives" in found.note


def test_a_small_disagreement_widens_the_interval(line):
    found = diluted(line, [1, 2], on_line([8, 4.6]))
    first, second = found.dilutions
    assert (found.outcome, found.lower, found.upper) == ("ok", first.lower, second.upper)
    assert "1x gives 8.00 and 2x gives 9.20" in found.note


def test_intervals_cover_the_truth_and_doubts_are_rare(line):
    """Each sample has a curve of its own from the posterior, so the samples are independent."""
    rng, count, factors = np.random.default_rng(2), 30, np.array([1, 3, 9])
    truths = rng.uniform(4, 25, count)
    a, b = rng.multivariate_normal(BEST, COVARIANCE, count).T[..., None]
    readings = rng.normal(a + b * truths[:, None] / factors, SIGMA)
    table = {"tube": np.repeat(np.arange(count), 3), "d": np.tile(factors, count), "y": readings.ravel()}
    found = chalkfit.predict(line, unknowns=table, sample="tube", dilution="d", level=0.8).unknowns
    covered = sum(one.outcome == "ok" and one.lower < c < one.upper for one, c in zip(found, truths, strict=True))
    assert stats.binomtest(covered, count, 0.8).pvalue > 0.001
    assert sum(bool(one.note) for one in found) <= stats.binom.ppf(0.999, count, 0.025)


@pytest.mark.parametrize(
    ("header", "shift"), [("log10 copies", 2), ("Log2(conc)", np.log2(100)), ("ln_c", np.log(100))]
)
def test_a_logarithm_is_shifted_and_not_multiplied(header, shift):
    fit = line_fit(f'data x = "{header}"\ndata y', data={header: X, "y": Y})
    found = diluted(fit, [1, 100], on_line([9, 9 - shift]))
    assert (found.outcome, found.estimate) == ("ok", pytest.approx(9, abs=1e-3))


@pytest.mark.parametrize(
    ("x", "y", "curve", "message"),
    [
        ("log copies", "y", "a + b * x", "its name says so"),
        ("ln(c)", "y", "a + b * x", "its name says so"),
        ("-log10(c)", "y", "a + b * x", "minus a logarithm"),
        ("Quantity", "Cq", "a + b * x", "counts cycles"),
        ("x", "y", "a + b / (1 + 10^(5 - x))", "raises 10 to it"),
        ("Dilution", "y", "a + b * x", "is itself a dilution"),
    ],
)
def test_an_x_that_may_be_no_concentration_is_refused(x, y, curve, message):
    fit = line_fit(f'data x = "{x}"\ndata y = "{y}"', curve, {x: X, y: Y})
    with pytest.raises(ChalkfitError, match=message):
        diluted(fit, [10], [9])


@pytest.mark.parametrize("header", ["LN (ng/mL)", "β-LG", "Analog at pH 7"])
def test_a_name_that_only_looks_like_a_logarithm_is_a_concentration(header):
    fit = line_fit(f'data x = "{header}"\ndata y', data={header: X, "y": Y})
    assert diluted(fit, [10], on_line([5])).estimate == pytest.approx(50, abs=0.01)


PLATE = {
    "x": [*X, None, None, None, None],
    "y": [*Y, 9, 9.2, 15, 1.1],
    "mouse": [None] * len(X) + ["A", "A", "A", None],
    "day, pm": [None] * len(X) + [0, 0, 7, None],
    "Dilution": [None] * len(X) + [2, 2, 2, None],
}


def test_several_columns_name_a_sample_and_standards_are_left_out(line):
    found = chalkfit.predict(line, unknowns=PLATE, sample=["mouse", "day, pm"])
    alone = chalkfit.predict(line, measured=[[9, 9.2], [15]]).unknowns
    assert [one.estimate for one in found.unknowns] == [one.estimate for one in alone]
    rows = list(csv.reader(io.StringIO(found.to_csv())))
    assert [row[:2] for row in rows] == [["mouse", "day, pm"], ["A", "0"], ["A", "7"]]
    notes = " ".join(found.notes)
    assert "standards: 12 rows" in notes and "unused wells: 1 reading" in notes and '--dilution "Dilution"' in notes
    assert "fitted without" not in notes
    with pytest.raises(DataError, match='empty cell under "day, pm"'):
        chalkfit.predict(line, unknowns=PLATE | {"mouse": ["A"] * 16}, sample=["mouse", "day, pm"])


def test_standards_are_read_only_if_there_is_nothing_else(line):
    assert len(chalkfit.predict(line, unknowns={"x": [4, 6], "y": [9, 13]}).unknowns) == 2
    found = chalkfit.predict(line, unknowns={"x": [0, None], "y": [1, 13]})
    assert [one.sample for one in found.unknowns] == ["2"]
    assert "fitted without 1 of them" in found.notes[0]


def test_a_grid_with_its_map_holds_both_the_standards_and_the_samples(command, tmp_path):
    def grid(name, first, second):
        rows = [[name, *range(1, 13)], ["A", *first], ["B", *second]]
        return "".join(",".join(map(str, row)) + "\n" for row in rows) + "\n"

    nothing = [""] * 12
    model, plate, layout = (tmp_path / name for name in ("line.model", "plate.csv", "map.csv"))
    model.write_text(f"data x, y\na ~ Flat()\nb ~ Flat()\ny ~ Normal(a + b * x, {SIGMA})")
    plate.write_text(grid("y", Y, on_line([8, 4, 6, 3, *[0] * 8]).round(4)))
    names = {"mouse": ["A"] * 4, "day": [0, 0, 7, 7], "dil": ["1:5", "1:10"] * 2}
    layout.write_text(grid("x", X, nothing) + "".join(grid(k, nothing, v + nothing[4:]) for k, v in names.items()))
    options = ["--join", layout, "--unknowns", plate, "--sample", "mouse,day", "--dilution", "dil", "--csv"]
    rows = list(csv.DictReader(io.StringIO(command("predict", model, plate, *options).stdout)))
    assert [(row["day"], row["dilutions used"]) for row in rows] == [("0", "5x, 10x"), ("7", "5x, 10x")]
    assert [float(row["x estimate"]) for row in rows] == pytest.approx([40, 30], abs=0.05)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames_have_the_columns_of_the_csv_as_numbers(line, library):
    unknowns = chalkfit.predict(line, unknowns={"y": [99], "d": [10]}, dilution="d")
    curve = chalkfit.predict(line, at={"x": [2, 20]}, parts="a")
    for answer in (unknowns, curve):
        assert list(answer.to_frame(library).columns) == answer.to_csv().splitlines()[0].split(",")
    assert np.isnan(unknowns.to_frame(library)["x estimate"].to_numpy()).all()
    assert unknowns.to_frame(library)["x 95% lower"].to_list() == [100]
    frame = curve.to_frame(library)
    assert frame["is extrapolated"].to_numpy().dtype == bool
    assert frame["expected mean"].to_list() == pytest.approx(on_line([2, 20]))


@pytest.mark.parametrize("where", ['gene == "A"', 'kind == "standard" and gene == "A"', 'x > 0 and gene != "B"'])
def test_the_fits_condition_holds_for_the_samples_on_its_plate(where):
    plate = {
        "x": [*X, None, None, None],
        "y": [*Y, *on_line([3, 7]), None],
        "kind": ["standard"] * len(X) + ["sample"] * 3,
        "gene": ["A"] * len(X) + ["A", "B", "A"],
        "tube": [""] * len(X) + ["first", "first", "second"],
    }
    answer = chalkfit.predict(line_fit(data=plate, where=where), unknowns=plate, sample="tube")
    assert [unknown.estimate for unknown in answer.unknowns] == pytest.approx([3], abs=1e-6)
    assert "--where: 1 reading" in " ".join(answer.notes) and 'any reading: "second"' in " ".join(answer.notes)


def test_a_condition_after_a_saved_fit_chooses_among_the_unknowns(line):
    table = {"y": on_line([3, 7]), "omit": ["yes", "no"]}
    (unknown,) = chalkfit.predict(line, unknowns=table, where='omit == "no"').unknowns
    assert unknown.estimate == pytest.approx(7, abs=1e-6)
