"""The check `independence`, as users meet it. `benchmarks/independence.py` measures its rates."""

import zipfile

import numpy as np
import pandas as pd
import pytest

import chalkfit
from chalkfit.checks.independence import arrangement, edits
from chalkfit.display.text import ModelLines, as_text
from chalkfit.language import parse_model
from chalkfit.report import result_html
from chalkfit.workbench.jobs.descriptions import describe_fit

SIGMA = "sigma ~ HalfNormal(5)\n"
MEAN = f"data y\nm ~ Normal(0, 50)\n{SIGMA}y ~ Normal(m, sigma)"
LINE = f"data x, y\na ~ Normal(0, 50)\nb ~ Normal(0, 50)\n{SIGMA}y ~ Normal(a + b * x, sigma)"
GROUPS = f"data group, y\nm[group] ~ Normal(0, 50)\n{SIGMA}y ~ Normal(m[group], sigma)"
ENZYME = f"""data x, y
Vmax ~ LogNormal(1 to 100)
Km ~ LogNormal(0.1 to 10) unit "mM"
efficiency = Vmax / Km
{SIGMA}y ~ Normal(Vmax * x / (Km + x),  # saturates
           sigma)"""
LITTER = np.repeat(np.arange(12), 6)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def checked(model, data, method="map", **options):
    return chalkfit.fit(model, data, method=method, **options).checks["independence"]


def finding(check):
    (found,) = check.figures["findings"]
    return found["kind"], found["columns"]


def with_lines(model, check):
    """Put in as the workbench does it, which must come to the same as pasting them by hand."""
    kept = [line for n, line in enumerate(model.split("\n"), 1) if n not in check.figures["replaced_lines"]]
    pasted = [line for line in [*kept, *check.lines] if not line.startswith("# In place of")]
    text = edits.with_lines(parse_model(model), check.lines)
    assert sorted(map(str.strip, text.split("\n"))) == sorted(map(str.strip, pasted))
    return text


def drift(rng, rows, correlation):
    steps = np.abs(np.subtract.outer(np.arange(rows), np.arange(rows)))
    return np.linalg.cholesky(correlation**steps) @ rng.normal(size=rows)


def litters(rng):
    return {"litter": LITTER, "y": 1.5 * rng.normal(size=12)[LITTER] + rng.normal(size=72)}


def shuffled(data, rng):
    order = rng.permutation(len(data["y"]))
    return {name: np.asarray(values)[order] for name, values in data.items()}


def test_the_factor_for_litters_is_that_of_their_means(rng):
    data = litters(rng)
    check = checked(MEAN, shuffled(data, rng))
    assert finding(check) == ("levels", ["litter"]) and '"litter"' in check.message
    of_means = data["y"].reshape(12, 6).mean(axis=1).std(ddof=1) / np.sqrt(12)
    of_rows = data["y"].std(ddof=1) / np.sqrt(72)
    assert check.figures["findings"][0]["error_factor"] == pytest.approx(of_means / of_rows, rel=0.03)


def test_the_lines_for_litters_settle_the_matter(rng):
    data = litters(rng)
    assert checked(with_lines(MEAN, checked(MEAN, data)), data, "auto").status == "ok"


def test_a_long_series_gets_its_factor_and_its_clock(rng):
    data = {"Time (s)": 10 * np.arange(1500), "y": drift(rng, 1500, 0.6)}
    check = checked(MEAN, data)
    assert finding(check) == ("drift", ["row"])
    # The factor's standard error is about 5% here.
    assert check.figures["findings"][0]["error_factor"] == pytest.approx(np.sqrt(1.6 / 0.4), rel=0.22)
    assert check.lines[0] == 'data Time = "Time (s)"'
    assert "wander ~ Drift(wander_size, wander_tau) along Time" in check.lines
    assert check.lines[-2:] == ["# In place of line 4:", "y ~ Normal(m + wander, sigma)"]


@pytest.mark.parametrize("layout", ["blocks", "interleaved", "shuffled", "sampled"])
def test_a_series_in_each_well(layout, rng, monkeypatch):
    well, x = np.repeat(list("ABCDEF"), 60), np.tile(np.arange(60), 6)
    data = {"well": well, "x": x, "y": x / 10 + np.concatenate([drift(rng, 60, 0.7) for _ in range(6)])}
    if layout == "interleaved":
        data = {name: values[np.argsort(x, kind="stable")] for name, values in data.items()}
    elif layout != "blocks":
        data = shuffled(data, rng)
    if layout == "sampled":
        monkeypatch.setattr(arrangement, "MOST_ROWS", 280)
    check = checked(LINE, data)
    assert finding(check) == ("drift", ["x", "well"])
    assert "wander ~ Drift(wander_size, wander_tau) along x within well" in check.lines
    assert ("a sample" in check.message) == (layout == "sampled")


def test_a_sample_of_a_long_table_gives_the_factor_of_the_whole(rng):
    day = rng.integers(40, size=30_000)
    y = 0.3 * rng.normal(size=40)[day] + rng.normal(size=len(day))
    means = np.bincount(day, y) / np.bincount(day)
    truth = means.std(ddof=1) / np.sqrt(40) / (y.std() / np.sqrt(len(y)))
    check = checked(MEAN, {"day": day, "y": y})
    assert "a sample" in check.message
    assert check.figures["findings"][0]["error_factor"] == pytest.approx(truth, rel=0.15)


def test_labels_that_repeat_in_each_group_are_nested(rng):
    mouse = np.repeat(np.arange(6), 8)
    y = np.array([2, 0, -2, -2, 0, 2])[mouse] + rng.normal(size=48)
    check = checked(GROUPS, {"group": mouse // 3, "mouse": mouse % 3 + 1, "y": y})
    assert finding(check) == ("levels", ["group", "mouse"])
    assert "mouse_shift[group, mouse] ~ Normal(0, mouse_sd)" in check.lines


@pytest.mark.parametrize("spread_of_effect", [0, 1])
def test_days_that_hold_both_conditions_keep_their_pairing(spread_of_effect, rng):
    day, group = np.repeat(np.arange(8), 12), np.tile(np.repeat([0, 1], 6), 8)
    effects = rng.normal(2, spread_of_effect, 8)
    data = {"day": day, "group": group, "y": rng.normal(rng.normal(0, 3, 8)[day] + group * effects[day], 0.5)}
    model = GROUPS + "\ndifference = m[1] - m[0]"
    check = checked(model, data)
    assert check.lines[-1] == "y ~ Normal(m[group] + day_shift[day] + day_group_shift[day, group], sigma)"
    if spread_of_effect:
        paired = np.diff(data["y"].reshape(8, 2, 6).mean(axis=2)).std(ddof=1) / np.sqrt(8)
        # A flat prior for the spread gives a Student t with 6 degrees of freedom and 7/6 of that variance.
        expected = paired * np.sqrt(7 / 6 * 6 / 4)
        found = chalkfit.fit(with_lines(model, check), data).estimates["difference"].sd
        assert paired < found < 1.1 * expected


def test_pooled_conditions_get_their_own_parameter(rng):
    x, drug = np.tile(np.geomspace(0.1, 30, 12), 2), np.repeat(["parent", "analogue"], 12)
    data = {"x": x, "drug": drug, "y": 20 * x / (np.where(drug == "parent", 0.5, 3) + x) + 0.5 * rng.normal(size=24)}
    check = checked(ENZYME, data)
    assert finding(check) == ("conditions", ["drug"]) and "not too small" in check.message
    better = chalkfit.fit(with_lines(ENZYME, check), data, method="map")
    assert better.checks["independence"].status == "ok"
    for name, truth in {"Km[parent]": 0.5, "Km[analogue]": 3, "efficiency[parent]": 40}.items():
        assert better.estimates[name].map == pytest.approx(truth, abs=4.5 * better.estimates[name].map_sd)


def test_levels_that_differ_only_in_slope(rng):
    x, plate = np.tile(np.linspace(-1, 1, 8), 10), np.repeat(np.arange(10), 8)
    check = checked(LINE, {"x": x, "plate": plate, "y": 3 * rng.normal(size=10)[plate] * x + rng.normal(size=80)})
    assert check.figures["findings"][0]["quantity"] == "b"
    assert check.lines[-1] == "y ~ Normal(a + (b + plate_shift[plate]) * x, sigma)"


def test_a_shift_of_the_offset_stays_outside_that_of_a_slope_at_the_end_of_the_formula(rng):
    x, offsets, slopes = np.tile(np.arange(6.0), 12), rng.normal(0, 8, 12), rng.normal(0, 2, 12)
    data = {"plate": LITTER, "x": x, "y": rng.normal(offsets[LITTER] + slopes[LITTER] * x)}
    lines = checked(LINE.replace("b * x", "x * b"), data).lines
    assert lines[-1] == "y ~ Normal(a + x * (b + plate_b_shift[plate]) + plate_a_shift[plate], sigma)"


def test_technical_replicates(rng):
    x = np.repeat(np.arange(15), 3)
    check = checked(LINE, {"x": x, "y": x + rng.normal(size=15)[x] + 0.2 * rng.normal(size=45)})
    assert finding(check) == ("replicates", ["x"])


def test_cages_are_found_above_modelled_litters(rng):
    model = f"data litter, y\nm ~ Normal(0, 9)\ntau ~ HalfNormal(3)\nl[litter] ~ Normal(m, tau)\n{SIGMA}"
    litter = np.repeat(np.arange(24), 4)
    y = np.linspace(-4, 4, 6)[litter // 4] + 0.5 * rng.normal(size=24)[litter] + 0.5 * rng.normal(size=96)
    check = checked(model + "y ~ Normal(l[litter], sigma)", {"litter": litter, "cage": litter // 4, "y": y}, "auto")
    assert finding(check) == ("levels", ["cage"])
    assert check.lines[-1] == "l[litter] ~ Normal(m + cage_shift[cage], tau)"


def test_counts_get_remedies_that_suit_them(rng):
    model = "data y\nrate ~ Gamma(2, 0.1)\ny ~ Poisson(rate)"
    check = checked(model, {"litter": LITTER, "y": rng.poisson(9 * np.exp(0.6 * rng.normal(size=12))[LITTER])})
    assert check.lines[-1] == "y ~ Poisson((rate * exp(litter_shift[litter])))"
    check = checked(model, {"y": rng.poisson(20 * np.exp(0.4 * drift(rng, 150, 0.8)))})
    assert finding(check) == ("drift", ["row"])
    assert check.lines[0] == "data stretch" and "Drift" not in "".join(check.lines)


def test_each_response_is_judged(rng):
    model = MEAN + "\ndata z\nz ~ Normal(m, sigma)"
    check = checked(model, {"y": rng.normal(size=100), "z": drift(rng, 100, 0.8)})
    assert [each["of"] for each in check.figures["findings"]] == ["z"]


def test_a_skew_that_one_litter_makes_is_put_down_to_the_litters(rng):
    fit = chalkfit.fit(MEAN, {"litter": LITTER, "y": rng.normal(np.arange(12)[LITTER] ** 4 / 2000, 0.7)})
    assert [finding["kind"] for finding in fit.checks["predictive"].figures["findings"]] == ["skew"]
    assert list(fit.objections) == ["independence"]


def test_a_trend_is_told_once(rng):
    x = np.linspace(0, 1, 120)
    wrong_curve = chalkfit.fit(LINE, {"x": x, "y": 30 * x**2 + rng.normal(size=120)})
    assert list(wrong_curve.objections) == ["predictive"]
    assert finding(wrong_curve.checks["independence"]) == ("curve", ["x"])
    drifting = chalkfit.fit(LINE, {"x": x, "y": drift(rng, 120, 0.85)})
    assert [each["kind"] for each in drifting.checks["predictive"].figures["findings"]] == ["trend"]
    assert list(drifting.objections) == ["independence"]


def test_a_file_sorted_by_a_column_that_matters_names_it(rng):
    size = np.sort(rng.uniform(0, 10, 200)).round(1)
    check = checked(MEAN, {"size": size, "y": size + rng.normal(size=200)})
    assert finding(check) == ("trend", ["row"]) and 'as "size" rises' in check.message


def test_another_count_that_goes_with_the_response_is_no_grouping(rng):
    other = rng.poisson(30, 300)
    assert checked(MEAN, {"other": other, "y": other / 8 + rng.normal(size=300)}).status == "ok"


@pytest.mark.parametrize("keys", [[], ["y"], ["group", "y"]], ids=["unsorted", "sorted", "sorted within"])
def test_what_was_made_from_the_response_is_no_dependence(keys, rng):
    frame = pd.DataFrame({"group": np.repeat(["a", "b"], 40), "y": rng.normal(size=80) + np.repeat([0, 1], 40)})
    y, of_group = frame.y, frame.groupby("group").y.transform("median")
    frame = frame.assign(rounded=y.round(), high=y > 0.5, responder=y > of_group, scaled=(y - of_group).round(1))
    frame = frame.assign(quartile=pd.qcut(y, 4).astype(str), usual=y.between(0, 1), rank=y.rank())
    check = checked(GROUPS, frame.sort_values(keys))
    assert check.status == "ok" and {"rounded", "high", "responder", "quartile"} <= set(check.figures["groupings"])


def test_outcomes_that_were_typed_from_a_tally_are_no_drift():
    data = {"group": np.repeat(["a", "b", "c"], 30), "y": np.repeat([1, 0] * 3, [10, 20, 15, 15, 22, 8])}
    assert checked("data group, y\np[group] ~ Beta(2, 2)\ny ~ Bernoulli(p[group])", data).status == "ok"


def test_groups_that_do_not_overlap_are_still_groups(rng):
    data = {"strain": np.repeat(["wt", "ko"], 15), "y": np.repeat([0, 12], 15) + rng.normal(size=30)}
    assert finding(checked(MEAN, shuffled(data, rng))) == ("conditions", ["strain"])


def test_a_few_rows_are_not_judged():
    assert "independence" not in chalkfit.fit(MEAN, {"y": [1, 2, 3, 4, 6]}, method="map").checks


def test_malformed_columns_are_no_error(rng, tmp_path):
    junk = ["1,5", "inf", "<3", "#DIV/0!", "1e999", "NA", "=1+1", "²"]
    rows = [f"{y:.3f}\t{junk[n % 8]}\t{n % 2}\t{n % 3}\t{n % 4}\t" for n, y in enumerate(drift(rng, 80, 0.9))]
    (tmp_path / "d.tsv").write_text("\n".join(["y\tjunk\ttwice\ttwice\t\tempty", *rows]), encoding="utf-8")
    assert checked(MEAN, tmp_path / "d.tsv").figures["groupings"] == [
        "junk",
        "twice (column 3)",
        "twice (column 4)",
        "column 5",
    ]


@pytest.mark.parametrize("header", ["sigma", "2nd litter", 'the "litter" (no.)', "row", "#", "log", "Würfe\tgesamt"])
def test_any_header_gives_lines_that_work(header, rng):
    data = litters(rng)
    data[header] = data.pop("litter")
    better = chalkfit.read_model(with_lines(MEAN, checked(MEAN, data)))
    assert [column.header for column in better.file_columns.values()] == ["y", " ".join(header.split())]


def test_undeclared_columns_reach_groups_and_selections(rng, inline):
    data = pd.concat(pd.DataFrame(litters(rng)).assign(gene=gene) for gene in "ab").reset_index(drop=True)
    assert finding(checked(MEAN, data, where='gene == "a"')) == ("levels", ["litter"])
    fits = chalkfit.fit(MEAN, data, by="gene", method="map", executor=inline)
    assert [finding(group.objections["independence"]) for group in fits.values()] == [("levels", ["litter"])] * 2


def test_displays_show_the_lines_and_no_undeclared_cell(rng, tmp_path):
    data = litters(rng)
    data["<litter>"] = [f"private-{n}" for n in data.pop("litter")]
    fit = chalkfit.fit(MEAN, data, method="map")
    lines = fit.to_dict()["checks"]["independence"]["lines"]
    assert "\n".join(f"    {line}" for line in lines) in str(fit)
    assert describe_fit(fit)["checks"][0]["remedy"]["lines"].split("\n") == lines
    html = result_html(fit)
    assert "\n".join(lines[1:]) in html and "<litter>" not in html

    fit.save(tmp_path / "fit.chalkfit")
    assert chalkfit.load(tmp_path / "fit.chalkfit").checks["independence"].lines == lines
    with zipfile.ZipFile(tmp_path / "fit.chalkfit") as archive:
        assert not any(b"private" in archive.read(name) for name in archive.namelist())
    assert "private" not in html + str(fit)


def test_long_lines_still_parse_in_a_narrow_terminal():
    terms = " + ".join(f"{n} * m" for n in range(1, 12))
    lines = [f'mu = {terms} unit "a b"', f"y ~ Normal(mu + {terms}, 1) censored left if y < 0"]
    shown = as_text(ModelLines(lines), width=50).partition(":")[2]
    assert shown.count("\n") > 4
    model = "data y\nm ~ Normal(0, 1)\n"
    as_shown, as_given = chalkfit.read_model(model + shown), chalkfit.read_model(model + "\n".join(lines))
    assert as_shown.likelihoods[0].distribution == as_given.likelihoods[0].distribution
