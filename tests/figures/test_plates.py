"""Sheets, maps and the report of many fits. Drawn marks are read back through the ticks that are printed."""

import html
import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from figures.overlaps import clipped_texts, overlapping_texts
from matplotlib import colormaps
from scipy import stats
from support import typed

import chalkfit
from chalkfit import figures
from chalkfit.batch.fits import GroupFit, error_text
from chalkfit.batch.workers import Workers
from chalkfit.figures.of_groups.group_values import values_of
from chalkfit.figures.of_groups.plates import plates_of
from chalkfit.figures.of_groups.sheets import leaves_of
from chalkfit.figures.of_groups.sketches import sketch_groups
from chalkfit.report import of_groups
from chalkfit.tables.areas import column_letters

LINE = "data x, y\nb ~ Normal(0, 10)\ny ~ Normal(b * x, 0.5)\n"
COUNTS = "data n\nrate ~ Gamma(2, 0.5)\nn ~ Poisson(rate)\n"
X = np.arange(1.0, 6)
NOISE = np.array([0.3, -0.4, 0.1, 0.5, -0.3])
SLOPES = {"B02": 1, "B03": 2, "C02": 3, "C04": 4}


def fit(model, data, by, **options):
    with ThreadPoolExecutor(1) as executor:
        return chalkfit.fit(model, data, by=by, executor=executor, **options)


def lines_of(slopes):
    y = [value for slope in slopes.values() for value in slope * X + NOISE]
    return {"well": np.repeat(list(slopes), len(X)), "x": np.tile(X, len(slopes)), "y": y}


def slope_of(true):
    """The posterior's mode and mean, in closed form."""
    return X @ (true * X + NOISE) / 0.25 / (X @ X / 0.25 + 1 / 100)


@pytest.fixture(scope="module")
def plate():
    return fit(LINE, lines_of(SLOPES), "well", method="map")


def named(fits, by, every_levels):
    """The first group's fit under each of these names, which is quicker than fitting so many."""
    first = next(iter(fits.values()))
    groups = {", ".join(levels): replace(first, levels=levels) for levels in every_levels}
    rows = dict.fromkeys(every_levels, fits.origin.grouping.rows[first.levels])
    origin = replace(fits.origin, grouping=replace(fits.origin.grouping, rows=rows))
    return replace(fits, by=by, groups=groups, origin=origin)


def wells(rows, columns):
    return [(f"{column_letters(row + 1)}{column + 1}",) for row in range(rows) for column in range(columns)]


def altered(fits, name, status=None, check=None, **estimate):
    document = fits[name].to_dict()
    document["estimates"]["b"] |= estimate
    if status:
        document["status"] = status
        document["checks"]["identifiability"] = {"status": status, "message": "Planted.", **(check or {})}
    return replace(fits, groups={**fits.groups, name: GroupFit(fits[name].levels, json.dumps(document))})


def drawn(figure, gid):
    return figure.findobj(lambda artist: artist.get_gid() == gid)


def test_each_panel_shows_the_formula_at_its_mode_against_the_printed_ticks(plate):
    figure = figures.sheet(plate)
    texts = figure.axes[0].texts
    titles = {text.get_text(): text.get_position() for text in texts if re.fullmatch(r"[BC]\d", text.get_text())}
    assert titles["B2"][0] == titles["C2"][0] < titles["B3"][0] < titles["C4"][0]
    assert titles["B2"][1] == titles["B3"][1] < titles["C2"][1]

    numbers = [(text, float(text.get_text())) for text in texts if text.get_text().isdigit()]
    beside = [(text.get_position()[1], value) for text, value in numbers if text.get_ha() == "right"]
    top_row = beside[: len(beside) // 2]
    to_y = np.poly1d(np.polyfit(*zip(*top_row, strict=True), 1))
    curves = drawn(figure, "curves")[0].get_segments()
    for curve, name in zip(curves, ("B02", "B03"), strict=False):
        x = np.interp(curve[:, 0], curve[[0, -1], 0], X[[0, -1]])
        assert to_y(curve[:, 1]) == pytest.approx(slope_of(SLOPES[name]) * x, rel=1e-4)
    assert to_y(drawn(figure, "rows")[0].get_ydata()[: len(X)]) == pytest.approx(X + NOISE)


def test_curves_of_levels_on_a_log_axis_with_zero_and_limits():
    model = "data dose, y, line\nk[line] ~ LogNormal(0, 2)\ny ~ Normal(1 / (1 + dose / k[line]), 0.03)"
    doses = [0, 0.01, 0.1, 1, 10, 100]
    rows = [
        (g, line, d, k * g / (k * g + d)) for g in (1, 2) for line, k in (("HeLa", 0.3), ("U2OS", 3)) for d in doses
    ]
    data = dict(zip(("g", "line", "dose", "y"), map(list, zip(*rows, strict=True)), strict=True))
    data["y"] = ["<0.05" if y < 0.05 else y for y in data["y"]]
    fits = fit(model, data, "g", method="map")
    found = sketch_groups(fits, list(fits), "y", None, None, None)
    assert found.x_scale.is_log and found.x_scale.has_zero
    for name, traces in found.traces.items():
        assert [trace.name for trace in traces] == ["HeLa", "U2OS"]
        for trace in traces:
            x, y = trace.line[trace.line[:, 0] >= doses[1]].T
            assert y == pytest.approx(1 / (1 + x / fits[name].estimates[f"k[{trace.name}]"].map))
            assert (trace.line[0, 1], trace.sides[-1] < 0) == (1, trace.name == "HeLa" or name == "1")
    assert {"HeLa", "U2OS", "below a limit"} <= {t.get_text() for t in figures.sheet(fits).axes[0].get_legend().texts}


def test_without_a_mode_the_curve_is_the_median_also_after_resuming(tmp_path, monkeypatch, inline):
    # The density rises without end as the spread between replicates goes to zero.
    model = (
        "data x, y, rep\nm ~ Normal(0, 5)\ntau ~ HalfNormal(1)\na[rep] ~ Normal(m, tau)\ny ~ Normal(a[rep] * x, 0.5)"
    )
    data = {"g": ["one"] * 15, "rep": np.repeat(list("abc"), 5), "x": np.tile(X, 3), "y": np.tile(X + NOISE, 3)}

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(of_groups, "write_groups", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fit(model, data, "g", out=tmp_path)
    monkeypatch.setattr(of_groups, "write_groups", lambda *_: None)
    fits = chalkfit.fit(model, data, by="g", out=tmp_path, executor=inline)
    slope = fits["one"].estimates["a[a]"]
    assert (inline.count, slope.map) == (0, None)
    assert "kept aside" not in fits["one"].to_dict()
    x, y = sketch_groups(fits, ["one"], "y", None, None, None).traces["one"][0].line.T
    error_of_a_median = 1.25 * slope.sd / np.sqrt(200)
    assert y / x == pytest.approx(slope.median, abs=4.5 * error_of_a_median)
    assert "median" in figures.sheet(fits).caption


def test_a_trajectory_jumps_at_its_dose():
    model = "data t, c\nk ~ LogNormal(0, 1)\ndC/dt = -k * C\nC(0) = 1\nC += 1 at 2.5\nc ~ Normal(C, 0.01)"

    def truth(t, k):
        return np.exp(-k * t) + (t > 2.5) * np.exp(-k * (t - 2.5))

    fits = fit(model, {"id": [1] * 5, "t": X, "c": truth(X, 0.7)}, "id", method="map")
    t, c = sketch_groups(fits, ["1"], "c", None, None, None).traces["1"][0].line.T
    away = np.abs(t - 2.5) > 1e-6
    assert c[away] == pytest.approx(truth(t, fits["1"].estimates["k"].map)[away], rel=1e-3)
    assert np.ptp(c[~away]) == pytest.approx(1, rel=1e-3)


def test_without_an_x_the_line_is_the_distribution_function_or_the_mean():
    counts = [2, 3, 3, 5, 4, 1, 6, 4, 3, 2]
    many, few = (fit(COUNTS, {"g": ["a"] * size, "n": counts[:size]}, "g") for size in (10, 3))
    x, y = sketch_groups(many, ["a"], "n", None, None, None).traces["a"][0].line[1::2].T
    assert y == pytest.approx(stats.poisson(34 / 10.5).cdf(x), rel=1e-4)
    assert sketch_groups(few, ["a"], "n", None, None, None).traces["a"][0].line[:, 1] == pytest.approx(
        9 / 3.5, rel=1e-4
    )


def test_censored_times_are_shown_as_survival():
    times, seen = np.arange(1.0, 11), np.arange(10) < 7
    model = "data t, seen\nk ~ Gamma(2, 1)\nt ~ Exponential(k) censored right if seen == 0"
    fits = fit(model, {"g": ["a"] * 10, "t": times, "seen": seen.astype(int)}, "g", method="map")
    (trace,) = sketch_groups(fits, ["a"], "t", None, None, None).traces["a"]
    assert trace.line[:, 1] == pytest.approx(np.exp(-8 / (1 + times.sum()) * trace.line[:, 0]), rel=1e-4)
    assert (trace.y[0], trace.y[-1]) == pytest.approx((1, 0.3))


def test_a_group_with_a_bad_cell_keeps_its_rows_and_a_wild_one_flattens_nothing():
    data = lines_of(SLOPES)
    data["y"][0], data["y"][5] = "OVRFLW", 1e4
    fits = fit(LINE, data, "well")
    figure = figures.sheet(fits)
    assert len(drawn(figure, "rows")[0].get_xdata()) == len(data["y"]) - 2
    assert len(drawn(figure, "no fit")[0].get_xdata()) == 1
    assert "off the scale" in [text.get_text() for text in figure.axes[0].get_legend().texts]


def test_groups_of_very_different_sizes_get_their_own_y_axes():
    fits = fit(LINE.replace("10", "1e4"), lines_of({"few": 1, "some": 30, "many": 1000}), "well", method="map")
    assert "its own y axis" in figures.sheet(fits).caption
    assert "same axes" in figures.sheet(fits, share_y=True).caption


def test_a_map_colours_each_well_by_its_estimate(plate):
    (cells,) = drawn(figures.plate_map(plate, "b"), "values")
    truth = np.array([slope_of(slope) for slope in SLOPES.values()])
    assert cells.get_facecolor() == pytest.approx(colormaps["viridis"]((truth - truth.min()) / np.ptp(truth)), abs=0.02)
    corners = np.array([path.vertices[0] for path in cells.get_paths()])
    steps = (corners - corners[0]) / (corners[1, 0] - corners[0, 0], corners[2, 1] - corners[0, 1])
    assert steps == pytest.approx(np.array([[0, 0], [1, 0], [0, 1], [2, 1]]))


@pytest.mark.parametrize(
    "change",
    [
        {"status": "fail"},
        {"status": "warn", "check": {"not_measured": ["b"], "no_signal": True}},
        {"status": "warn", "lower_limit": 5.0},
    ],
    ids=["failed", "not measured", "limit"],
)
def test_what_is_no_measurement_has_no_colour_and_does_not_set_the_scale(plate, change):
    fits = altered(plate, "C04", map=5.0, **change)
    figure = figures.plate_map(fits, "b")
    assert len(drawn(figure, "values")[0].get_paths()) == 3
    assert figure.axes[1].get_xlim() == pytest.approx((slope_of(1), slope_of(3)), rel=1e-4)
    assert len(drawn(figure, fits.flags["C04"])[0].get_xdata()) == 1
    assert len(drawn(figures.by_group(fits, "b"), "values")[0].get_xdata()) == 3


def test_several_modes_give_no_value():
    fits = fit("data y\nb ~ Normal(0, 3)\ny ~ Normal(b^2, 0.3)", {"g": [1, 1], "y": [4, 4.2]}, "g", method="grid")
    assert "several modes" in str(fits)
    assert np.isnan(values_of(fits, "b").values).all()


def test_the_table_has_each_chi_squared(plate):
    truth = [np.sum((slope * X + NOISE - slope_of(slope) * X) ** 2) / 0.25 / 4 for slope in SLOPES.values()]
    assert plate.to_columns()["chi_squared_per_dof"] == pytest.approx(truth, rel=1e-3)


def test_a_wide_ratio_gets_a_log_scale(plate):
    fits = altered(plate, "C04", map=1000.0)
    assert [figures.plate_map(one, "b").axes[1].get_xscale() for one in (plate, fits)] == ["linear", "log"]


def test_intervals_by_group_are_those_of_the_posterior(plate):
    (bars,) = drawn(figures.by_group(plate, "b"), "intervals")
    sd = (X @ X / 0.25 + 1 / 100) ** -0.5
    truth = [stats.norm(slope_of(slope), sd).interval(0.95) for slope in SLOPES.values()]
    assert np.array(bars.get_segments())[:, :, 0] == pytest.approx(np.array(truth), rel=1e-4)


@pytest.mark.parametrize(
    ("by", "levels", "sizes"),
    [
        (("well",), wells(1, 3), [3]),
        (("sample",), wells(2, 3), [6]),
        (("sample",), [("S1",), ("S2",)], []),
        (("patient",), [("C1",), ("P1",)], []),
        (("well",), [("A1",), ("A01",)], []),
        (("well",), [("A1",), ("blank",)], []),
        (("row", "column"), [("A", "1"), ("B", "2")], [2]),
        (("plate", "well"), [("1", "A1"), ("2", "B1"), ("2", "B2")], [1, 2]),
        (("well", "strain"), [("A1", "wt"), ("A2", "ko")], [2]),
        (("day", "well"), [("Mon", "A1"), ("Tue", "A1")], [1, 1]),
    ],
)
def test_which_groups_make_plates(plate, by, levels, sizes):
    assert [len(found.wells) for found in plates_of(named(plate, by, levels))] == sizes


def test_the_largest_plate_takes_four_sheets_and_one_map(plate):
    fits = named(plate, ("well",), wells(32, 48))
    leaves = leaves_of(fits)
    assert [len(leaf.groups) for leaf in leaves] == [384] * 4 and leaves[-1].plate.title == "Q25 to AF48"
    figure = figures.plate_map(fits, "b")
    assert overlapping_texts(figure) == clipped_texts(figure) == []


LONG_NAMES = [
    (f"Nocodazole $analogue$ {n} 10 µM, {h} h washout in serum-free medium",) for n in range(6) for h in (4, 48)
]


@pytest.mark.parametrize(
    ("by", "levels", "draw"),
    [
        (("well",), [("A1",), ("P24",)], figures.sheet),
        (("compound",), LONG_NAMES, figures.sheet),
        (("compound",), LONG_NAMES, lambda fits: figures.by_group(fits, "b")),
        (
            ("plate", "well"),
            [(*p, w) for p in LONG_NAMES[:3] for w in ("A1", "H12")],
            lambda f: figures.plate_map(f, "b"),
        ),
    ],
    ids=["plate", "panels", "intervals", "maps"],
)
def test_labels_are_distinct_and_clear_of_each_other(plate, by, levels, draw):
    figure = draw(named(plate, by, levels))
    assert overlapping_texts(figure) == clipped_texts(figure) == []
    texts = [text.get_text() for ax in figure.axes for text in (*ax.texts, *ax.get_yticklabels())]
    naming = [text for text in texts if re.search(r"\b48?\sh\b", text)]
    assert len(set(naming)) == len(naming) == len({own[0] for own in levels if "Noco" in own[0]})


@pytest.mark.parametrize(
    ("draw", "complaint"),
    [
        (lambda fits: figures.sheet(fits, page=2), "has 1 page"),
        (lambda fits: figures.sheet(fits, "z"), "only for y"),
        (lambda fits: figures.sheet(fits, groups=["B2"]), "no group 'B2'"),
        (lambda fits: figures.sheet(fits["B02"]), "of many fits"),
        (lambda fits: figures.plate_map(fits, "c"), "only b"),
        (lambda fits: figures.plate_map(named(fits, ("gene",), [("a",), ("b",)]), "b"), "figures.by_group"),
        (lambda fits: figures.by_group(altered(fits, "B02", map=-1.0), "b", log=True), "log=False"),
    ],
)
def test_bad_requests_say_what_is_possible(plate, draw, complaint):
    with pytest.raises(chalkfit.OptionError, match=complaint):
        draw(plate)


def test_the_report_has_its_figures_and_a_command_that_repeats_the_run(tmp_path, monkeypatch, command, inline):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("chalkfit.batch.workers.local_workers", lambda: Workers(inline, 2))
    Path("m.model").write_text(COUNTS)
    Path("d.csv").write_text("well,strain,n\nA1,<b>wt,3\nA1,<b>wt,9\nA2,ko,4\nB1,ko,oops\nB2,ko,1\n")
    options = ["--by", "well", "--level", "0.8", "--where", "well != 'B2'"]
    assert command("fit", "m.model", "d.csv", *options, "--out", "out", "--pdf").exit_code == 1
    written = {file.name for file in Path("out/figures").iterdir()}
    assert written == {f"{name}.{kind}" for name in ("sheet", "map") for kind in ("svg", "png", "pdf")}
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "<b>wt" not in page and "&lt;b&gt;wt" in page and "oops" in page
    (line,) = re.findall(r"chalkfit (fit m\.model[^<]*)", page)
    again = command(*typed(html.unescape(line)), "--json")
    assert json.loads(again.stdout) == json.loads(Path("out/results.json").read_text(encoding="utf-8"))


def test_of_too_many_groups_the_report_shows_the_flagged_and_says_so(plate, tmp_path, monkeypatch):
    monkeypatch.setattr(of_groups, "MOST_SHEETS", 1)
    monkeypatch.setattr(of_groups, "MOST_ROWS", 5)
    fits = named(plate, ("gene",), [(f"gene{n}",) for n in range(60)])
    fits = replace(fits, groups={**fits.groups, "gene59": GroupFit(("gene59",), error_text("Planted."))})
    assert of_groups._chosen_leaves(fits)[0].groups == [*list(fits)[:23], "gene59"]
    of_groups.write_groups(fits, tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "24 of the 60 groups" in page and "5 of the 60 groups" in page and ">gene59<" in page
    assert len((tmp_path / "groups.csv").read_text(encoding="utf-8-sig").splitlines()) == 61
