"""The summary of the data, the command that repeats a fit, and what a printed report keeps."""

import json
from pathlib import Path

import numpy as np
import pytest
from browser import chromium_only, engine, tab  # noqa: F401
from support import typed

import chalkfit
from chalkfit.report.data_summary import data_summary
from chalkfit.report.document import Document, Folded, Rows, Verbatim
from chalkfit.report.of_fit import model_parts
from chalkfit.report.repeating import how_to_repeat
from chalkfit.report.summary import estimates
from chalkfit.rounding import with_error
from chalkfit.storage import fit_bytes, read_fit

# A4 within the margins, in CSS pixels.
PRINTED_WIDTH = 680


def summary_of(model, **data):
    return data_summary(chalkfit.fit(model, data, method="map"))


def columns_of(rows):
    return {rows.headers[n]: [row[n] for row in rows.rows] for n in rows.used}


def test_a_nested_design_is_summarised_by_its_treatment():
    model = "data drug, litter, y\nmu[drug] ~ Normal(0, 9)\nm[litter] ~ Normal(mu[drug], 1)\ny ~ Normal(m[litter], 1)"
    y = [1.2, 2.5, 3.1, None, "<4", 6, 7]
    _, table, caveat = summary_of(model, drug=list("ccccttt"), litter=[1, 1, 2, 2, 3, 4, 5], y=y, owner=["secret"] * 7)
    assert columns_of(table) == {
        "drug": ["c", "t"],
        "n": ["3", "3"],
        "censored": ["0", "1"],
        "dropped": ["1", "0"],
        "n of litter": ["2", "3"],
        "mean ± SD": [with_error(np.mean(y[:3]), np.std(y[:3], ddof=1)), ""],
        "range of y, uncensored": ["1.2 to 3.1", "6 to 7"],
    }
    assert "one litter" in caveat


def test_a_curve_has_ranges_and_no_mean_and_replicated_doses_are_conditions():
    model = "data x, y, e\nb ~ Flat()\ny ~ Normal(b * x, e)"
    along = columns_of(summary_of(model, x=[-2.84e-14, 1, 2, 30], y=[0, 1, 2, 29], e=[1, 1, 2, 2])[1])
    assert along == {"rows": ["all"], "n": ["4"], "x": ["0 to 30"], "range of y": ["0 to 29"]}
    at_doses = columns_of(summary_of(model, x=[10, 2] * 3, y=[9, 1, 10, 2, 11, 3], e=[1] * 6)[1])
    assert (at_doses["x"], at_doses["mean ± SD"]) == (["2", "10"], ["2.0 ± 1.0", "10.0 ± 1.0"])


def test_many_conditions_are_folded_and_cut():
    data = {"g": [0, *range(110)], "y": [1] * 111}
    _, folded = data_summary(chalkfit.fit("data g, y\nm[g] ~ Normal(0, 9)\ny ~ Normal(m[g], 1)", data))
    assert isinstance(folded, Folded) and folded.summary == "110 levels of g, each with n = 1 to 2"
    assert len(folded.parts[0].rows) == 100


def command_of(fit):
    (line,) = (part.text for part in how_to_repeat(fit) if isinstance(part, Verbatim))
    return typed(line)


@pytest.mark.parametrize("options", [{"method": "map"}, {"method": "mcmc", "draws": 2400}, {}], ids=str)
def test_the_command_repeats_the_numbers(tmp_path, monkeypatch, command, options):
    files = [tmp_path / day / "it's $x.csv" for day in ("day 1", "-2")]
    for offset, file in enumerate(files):
        file.parent.mkdir()
        file.write_text(f"note,,,,\nid,a,b,c,d\ny (mV),{offset}.5,-999,2.5,40\n")
    (tmp_path / "key.csv").write_text("id,use\na,yes\nb,yes\nc,yes\nd,no\n")
    (tmp_path / "my.model").write_text('data y = "y (mV)"\nm ~ Normal(0, 9)\ny ~ Normal(m, 1)')
    reading = {"join": tmp_path / "key.csv", "range": "A2:E3", "transpose": True, "missing": "-999"}
    chosen = {"where": '`y (mV)` > 0 and use != "no"', "level": 0.6827, "seed": 5}
    fit = chalkfit.fit(tmp_path / "my.model", files, **reading, **chosen, **options)
    _, *words = command_of(read_fit(fit_bytes(fit)))
    assert words[words.index("--method") + 1] == options.get("method", "auto") and tmp_path.name not in str(words)
    monkeypatch.chdir(tmp_path)
    again = json.loads(command(*words, "--json").stdout)
    assert all(again[key] == fit.to_dict()[key] for key in ("estimates", "description", "level", "rows"))


def test_a_comparison_keeps_the_options_of_its_fits(tmp_path):
    (tmp_path / "d.csv").write_text("y\n1\n2\n3\n40\n")
    models = {name: f"data y\nm ~ Normal(0, 9)\ny ~ Normal(m, {sd})" for name, sd in (("a", 1), ("b", 2))}
    words = command_of(chalkfit.compare(models, tmp_path / "d.csv", where="y < 9").models["a"].fit)
    assert {"d.csv", "y < 9"} <= set(words)


def test_what_a_command_cannot_repeat_is_said():
    fit = chalkfit.fit("data y\nm ~ Flat()\ny ~ Normal(m, 1)", {"y": [1, 2]}, axes={"m": np.linspace(-4, 7, 99)})
    told = " ".join(part for part in how_to_repeat(fit) if isinstance(part, str))
    assert all(words in told for words in ("save it as saved.model", "passed from Python", "axes"))
    old = chalkfit.load(Path(__file__).parents[1] / "storage/format-1.chalkfit")
    assert "digits may differ" in how_to_repeat(old)[-1] and "signal.csv" in command_of(old)


@chromium_only
def test_a_printed_page_holds_what_is_folded_and_nothing_runs_off_it(tab):  # noqa: F811
    header = "-".join(["background", "corrected", "fluorescence"] * 5)
    levels = [f"{'Paclitaxel_10uM_' * 6}{n}" for n in range(9)]
    terms = " + ".join(f"{n}.25 * exp(-s * {n})" for n in range(12))
    model = (
        f'data g\ndata y = "{header}"  # the very end\nm[g] ~ Normal(0, 9)\ns ~ LogNormal(0, 1)\ny ~ Normal(m[g], s)\n'
        f'q = sqrt({terms}) * m["{levels[0]}"] / (1 + ({terms})^2)'
    )
    fit = chalkfit.fit(model, {"g": levels * 2, header: np.arange(18.0)}, method="map")
    wide = Rows([f"column {n}" for n in range(9)], [["-123.4 ± 5.6"] * 9])
    sections = {"All": [*estimates(fit), *data_summary(fit), *model_parts(fit), wide]}
    tab.page.set_content(Document("Title", [], sections).html())
    folded = [*(f"m[{level}] = " for level in levels), "# the very end"]
    assert not any(text in tab.page.inner_text("main") for text in folded)
    tab.page.click("summary >> nth=0")
    assert folded[0] in tab.page.inner_text("main")
    tab.page.click("summary >> nth=0")

    tab.page.set_viewport_size({"width": PRINTED_WIDTH, "height": 900})
    tab.page.emulate_media(media="print")
    assert all(text in tab.page.inner_text("main") for text in folded)
    edges = tab.page.evaluate("[...document.querySelectorAll('main *')].map(e => e.getBoundingClientRect().right)")
    assert max(edges) <= PRINTED_WIDTH + 1
