import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import chalkfit
from chalkfit.rounding import span, three_digits, with_error

GOLDEN = Path(__file__).with_name("golden")
# Fits without sampling, so that their text is the same on every machine.
DISPLAYS = {
    "closed_form": ("data k, n\np ~ Uniform(0, 1)\nk ~ Binomial(n, p)", "k,n\n30,100\n,10\n", "auto", 0),
    "limit": ("data k\np ~ Uniform(0, 1)\nk ~ Binomial(20, p)", "k\n0\n", "map", 0),
    "tiny_units": (
        'data y\nφ ~ Flat() unit "F"\nσ ~ Normal(0, 1e-11) unit "[bold]F"\ny ~ Normal(φ, σ)',
        "y\n" + "4.5e-12\n4.9e-12\n" * 50,
        "map",
        0,
    ),
    "failed": ("data y\na ~ Flat() start 1\nb ~ Flat() start 1\ny ~ Normal(a + b, 1)", "y\n1\n3\n", "auto", 1),
}


@pytest.mark.parametrize("name", DISPLAYS)
def test_displays(name, command, tmp_path):
    model, data, method, status = DISPLAYS[name]
    (tmp_path / "m.model").write_text(model, encoding="utf-8")
    (tmp_path / "d.csv").write_text(data, encoding="utf-8")
    done = command("fit", tmp_path / "m.model", tmp_path / "d.csv", "--method", method)
    assert (done.exit_code, done.stderr) == (status, "")
    assert done.stdout == (GOLDEN / f"{name}.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (38.2713, 0.3921, "38.27 ± 0.39"),
        (4.7391e-12, 4.59e-14, "(4.739 ± 0.046)e-12"),
        (1234.5, 99.7, "1230 ± 100"),
        (-0.0004, 0.5, "0.00 ± 0.50"),
        (6.02214e23, 3e19, "(6.02214 ± 0.00030)e23"),
        (1000000777.04, 2.5, "1000000777.0 ± 2.5"),
        (4.7e-12, None, "4.7e-12"),
    ],
)
def test_a_value_is_rounded_with_its_error(value, error, text):
    assert with_error(value, error) == text


def test_an_end_near_zero_keeps_its_digits():
    assert (span(0.0012345, 16.12), three_digits(126.4), three_digits(1.2345e-9)) == (
        "0.0012 to 16.1",
        "126",
        "1.23e-9",
    )


def test_json_is_strict_and_the_same_as_from_python(examples, command):
    options = {"where": "d > 50", "level": 0.5, "seed": 7}
    done = command("fit", "tubulin.model", "tubulin.csv", "--json", *(f"--{k}={v}" for k, v in options.items()))
    document = json.loads(done.stdout, parse_constant=pytest.fail)
    assert document == chalkfit.fit("tubulin.model", "tubulin.csv", **options).to_dict()
    assert list(document["estimates"]) == ["phi", "gamma", "sigma_0", "sigma"]
    assert document["rows"]["used"] == (pd.read_csv("tubulin.csv", comment="#").iloc[:, 0] > 50).sum()


@pytest.mark.parametrize("container", [dict, pd.DataFrame, pl.DataFrame])
def test_frames_and_dicts(container):
    data = container({"A": [1.0, 2.0, None], "b": [5.0, 7.0, 9.0]})
    fit = chalkfit.fit("data a, b\nm ~ Flat()\nn ~ Flat()\na ~ Normal(m, 1)\nb ~ Normal(n, 1)", data, method="map")
    assert [estimate.map for estimate in fit.estimates.values()] == pytest.approx([1.5, 7])
    counts = fit.to_dict()["rows"]["likelihoods"]
    assert [(count["used"], count["dropped"]) for count in counts.values()] == [(2, 1), (3, 0)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_model_file_as_editors_save_it(encoding, tmp_path):
    (tmp_path / "m.model").write_bytes('data y\r\nm ~ Flat() unit "µm"\r\ny ~ Normal(m, 1)'.encode(encoding))
    assert chalkfit.fit(tmp_path / "m.model", {"y": [1]}, method="map").estimates["m"].unit == "µm"


@pytest.mark.parametrize(
    ("args", "says"),
    [
        (["tubulin.modle", "tubulin.csv"], "Did you mean 'tubulin.model'"),
        (["tubulin.model", "absent.csv"], "absent.csv"),
        (["tubulin.csv", "tubulin.model"], "The model comes first"),
        ([".", "tubulin.csv"], "cannot be read"),
        (["tubulin.model", "catastrophe.csv"], "Droplet Diameter"),
        (["tubulin.model", "tubulin.csv", "--level", "95"], "such as 0.95"),
        (["tubulin.model", "tubulin.csv", "--where", "d > 50", "--where=d < 99"], "given twice"),
        (["tubulin.model", "tubulin.csv", "--seed", "-1"], "zero or more"),
        (["tubulin.model", "tubulin.csv", "--method", "nuts"], "mcmc"),
    ],
)
def test_wrong_input_has_status_2(args, says, examples, command):
    done = command("fit", *args)
    assert (done.exit_code, done.stdout) == (2, "")
    assert says in done.stderr


def test_files_are_copied_out_but_never_over_edits(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "tubulin" in command("example").stdout
    assert command("example", "tubulin").exit_code == 0
    assert command("export", "tubulin/tubulin.model", "tubulin/tubulin.csv").exit_code == 0
    for edited, again in (
        ("tubulin.stan", ["export", "tubulin/tubulin.model", "tubulin/tubulin.csv"]),
        ("tubulin/README.md", ["example", "tubulin"]),
    ):
        Path(edited).write_text("mine")
        assert command(*again).exit_code == 2
        assert Path(edited).read_text() == "mine"


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")
def test_long_work_shows_progress_and_stops_cleanly(tmp_path):
    rng = np.random.default_rng(0)
    pd.DataFrame({"g": np.arange(30_000) % 1500, "y": rng.poisson(3, 30_000)}).to_csv(tmp_path / "d.csv")
    (tmp_path / "m.model").write_text(
        "data g, y\nt ~ HalfNormal(1)\na[g] ~ Normal(1, t)\ny ~ NegBinomial(exp(a[g]), 9)"
    )
    with subprocess.Popen(
        [sys.executable, "-m", "chalkfit", "fit", "m.model", "d.csv", "--draws", "24000"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        assert process.stderr.readline().endswith(" s)\n")
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert (process.returncode, out, err.splitlines()[-1]) == (130, "", "Stopped.")


def test_a_column_whose_blanks_cost_rows_is_named():
    data = {"y": [1, 2, 3, 4, 5, None], "g": ["a", None, None, "b", None, None]}
    fit = chalkfit.fit("data y, g\nm[g] ~ Normal(0, 9)\ny ~ Normal(m[g], 1)", data)
    assert 'column "g" is blank or NA in 3 measured rows' in fit.notes[0]
    assert "fill it down" in fit.notes[0]
