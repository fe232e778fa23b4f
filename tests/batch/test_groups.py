import csv
import json
import os
import pickle
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

import chalkfit
from chalkfit import progress
from chalkfit.batch import splitting
from chalkfit.tables import read_table
from chalkfit.tables.excerpts import excerpt

COUNTS = "data n\nrate ~ Gamma(2, 0.5) unit '1/min'\nn ~ Poisson(rate)\n".replace("'", '"')
DECAY = "data t, y\nk ~ LogNormal(0, 1)\nsigma ~ HalfNormal(0.2)\ny ~ Normal(exp(-k * t), sigma)\n"


def counts(groups=6):
    return {"well": [f"w{n}" for n in range(groups)] * 3, "n": np.random.default_rng(0).poisson(4, 3 * groups).tolist()}


def decays(groups=3):
    rng, t = np.random.default_rng(0), np.tile(np.linspace(0.2, 3, 10), groups)
    y = rng.normal(np.exp(-np.repeat(rng.uniform(0.5, 2, groups), 10) * t), 0.05)
    return {"well": np.repeat([f"w{n}" for n in range(groups)], 10), "t": t, "y": y}


def interrupt_after(count):
    def listen(activity, done):
        if activity.startswith(f"Fitted {count} of"):
            raise KeyboardInterrupt

    return progress.listening(listen)


def test_each_group_has_its_own_exact_posterior(inline):
    data = counts()
    fits = chalkfit.fit(COUNTS, data, by="well", level=0.8, executor=inline)
    assert list(fits) == data["well"][:6]
    for n, fit in enumerate(fits.values()):
        truth, rate = stats.gamma(2 + sum(data["n"][n::6]), scale=1 / 3.5), fit.estimates["rate"]
        assert (rate.mean, rate.lower, rate.upper) == pytest.approx((truth.mean(), *truth.interval(0.8)))


def test_numbers_equal_those_of_where_on_any_workers_and_in_any_order():
    data = decays()
    alone = {
        w: chalkfit.fit(DECAY, data, where=f'well == "{w}"', seed=7, draws=2000).to_dict() for w in ("w0", "w1", "w2")
    }
    assert chalkfit.fit(DECAY, data, by="well", seed=7).to_dict()["groups"] == alone
    shuffled = {name: values.reshape(3, 10)[::-1].T.ravel() for name, values in data.items()}
    with ThreadPoolExecutor(3) as threads:
        fits = chalkfit.fit(DECAY, shuffled, by="well", seed=7, executor=threads)
    assert list(fits) == ["w2", "w1", "w0"]
    assert fits.to_dict()["groups"] == alone


def test_a_bad_cell_costs_one_group_and_rows_without_a_level_are_counted(tmp_path, command):
    (tmp_path / "m.model").write_text(COUNTS)
    (tmp_path / "d.csv").write_text("well,n\n[red]A,3\n=B1,4\n,5\n=B1,oops\nNA,1\nC,2\nc,2\n")
    done = command("fit", tmp_path / "m.model", tmp_path / "d.csv", "--by", "well", "--out", tmp_path / "out")
    said = " ".join(done.stdout.split())
    assert done.exit_code == 1
    assert re.search(r"=B1: [^<]*row 5", (tmp_path / "out/report.html").read_text(encoding="utf-8"))
    for part in ("1 could not be fitted", "[red]A", "rate (1/min)", "row 5", "2 rows with no well", "'C' and 'c'"):
        assert part in said
    saved = json.loads((tmp_path / "out/results.json").read_text(encoding="utf-8"))
    assert saved == json.loads(
        command("fit", tmp_path / "m.model", tmp_path / "d.csv", "--by", "well", "--json").stdout
    )
    assert "oops" in saved["groups"]["=B1"]["error"] and saved["rows_without_a_group"] == 2
    with open(tmp_path / "out/groups.csv", encoding="utf-8-sig") as file:
        first, second, *_ = csv.DictReader(file)
    assert float(first["rate mean"]) == pytest.approx(5 / 1.5)
    assert (second["status"], second["rate mean"]) == ("fail", "") and not second["well"].startswith("=")


@pytest.mark.parametrize(
    ("model", "options", "complaint"),
    [
        (COUNTS, {"by": "wel"}, 'Did you mean "well"'),
        (COUNTS, {"by": "n"}, "the measurement"),
        (COUNTS, {"by": ""}, "header of a column"),
        (COUNTS.replace("data n", "data n, dose"), {}, 'no column "dose"'),
        (COUNTS.replace("Poisson", "Poison"), {}, "Poisson"),
        (COUNTS.replace("n ~", "z = n + 0.5\nz ~"), {}, "whole counts"),
        (COUNTS.replace("Gamma", "LogNormal"), {"method": "exact"}, "no closed form"),
        (COUNTS, {"scheduler": "unused"}, "not both"),
    ],
)
def test_a_fault_of_every_group_is_reported_before_any_work(model, options, complaint, inline):
    with pytest.raises(chalkfit.ChalkfitError, match=complaint) as raised:
        chalkfit.fit(model, counts(), **{"by": "well", **options}, executor=inline)
    assert (raised.value.exit_status, inline.count) == (2, 0)


def test_too_many_groups_are_refused(monkeypatch):
    monkeypatch.setattr(splitting, "MOST_GROUPS", 5)
    with pytest.raises(chalkfit.OptionError, match="makes 6 groups"):
        chalkfit.fit(COUNTS, counts(), by="well")


def test_several_columns_make_a_group_of_each_combination(inline):
    data = {"plate": [1, 1, 2, 2, 2], "status": ["A", "B", "A", "A", "B"], "n": [1, 2, 3, 4, 5]}
    fits = chalkfit.fit(COUNTS, data, by="plate, status", where="n < 5", executor=inline)
    columns = fits.to_columns()
    assert list(fits) == ["1, A", "1, B", "2, A"]
    assert (columns["status (group)"], columns["rows"]) == (["A", "B", "A"], [1, 1, 2])


def test_a_long_table_still_shows_the_group_that_failed(inline, monkeypatch):
    monkeypatch.setattr("chalkfit.display.groups._MOST_GROUPS_SHOWN", 10)
    data = counts(25)
    data["n"][-1] = -1
    shown = repr(chalkfit.fit(COUNTS, data, by="well", method="exact", executor=inline))
    assert "w24" in shown.split("\n\n")[1] and "more groups" in shown


def test_an_excerpt_reads_as_in_the_whole_file_and_is_small(tmp_path):
    (tmp_path / "d.csv").write_text("g;x\n" + "a;0,5\n" * 2000 + "b;1,250\n")
    last = pickle.dumps(excerpt(read_table(tmp_path / "d.csv").take(np.array([2000])), ["x"]))
    column = pickle.loads(last).column("x")
    assert column.numbers().tolist() == [1.25] and "row 2002" in column.place(0)
    assert len(last) < 3000


@pytest.mark.parametrize(("change", "refitted"), [("nothing", 2), ("a cell", 3), ("seed", 6), ("model", 6)])
def test_an_interrupted_run_resumes_but_reuses_nothing_stale(change, refitted, tmp_path, inline, capsys):
    data, model, seed = counts(), COUNTS, 1
    data["n"] = list(range(18))  # no two totals alike, so that a finished group is known by its mean
    with pytest.raises(KeyboardInterrupt), interrupt_after(4):
        chalkfit.fit(model, data, by="well", out=tmp_path, executor=inline)
    assert "Run the same command again" in capsys.readouterr().err
    (journal,) = tmp_path.iterdir()
    finished = json.loads(journal.read_text().split("\n")[1].partition(" ")[2])
    journal.write_text(journal.read_text() + journal.read_text()[1:200])  # a line cut short by a power failure
    if change == "a cell":
        means = [(2 + sum(data["n"][n::6])) / 3.5 for n in range(6)]
        data["n"][np.argmin(np.abs(np.array(means) - finished["estimates"]["rate"]["mean"]))] += 1
    model, seed, inline.count = model.replace("0.5", "0.6" if change == "model" else "0.5"), 1 + (change == "seed"), 0
    resumed = chalkfit.fit(model, data, by="well", seed=seed, out=tmp_path, executor=inline)
    assert inline.count == refitted
    assert resumed.to_dict() == chalkfit.fit(model, data, by="well", seed=seed, executor=inline).to_dict()
    assert not journal.exists()


def test_a_script_needs_no_main_guard(tmp_path):
    script = f"import chalkfit\nprint('began')\nprint(len(chalkfit.fit({COUNTS!r}, {counts(3)!r}, by='well')))\n"
    (tmp_path / "script.py").write_text(script)
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True, check=True)
    assert (done.stdout.split(), done.stderr) == (["began", "3"], "")


def test_dask_survives_a_worker_killed_midway(inline):
    distributed = pytest.importorskip("distributed")
    psutil = pytest.importorskip("psutil")
    data, killed = decays(8), []
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        pids = client.run(os.getpid)

        def kill_a_busy_worker(activity, done):
            if done and not killed:
                busiest = max(client.processing().items(), key=lambda item: len(item[1]))
                killed.append(busiest[1])
                psutil.Process(pids[busiest[0]]).kill()

        with progress.listening(kill_a_busy_worker):
            fits = chalkfit.fit(DECAY, data, by="well", scheduler=cluster.scheduler_address)
    assert killed[0], "the worker had no tasks to lose"
    assert fits.to_dict() == chalkfit.fit(DECAY, data, by="well", executor=inline).to_dict()


def test_the_prior_of_a_dead_well_is_no_estimate_in_the_table(inline):
    model = "data t, y\nA ~ Normal(0, 2)\nk ~ LogNormal(0.1 to 10)\ny ~ Normal(A * exp(-k * t), 0.05)"
    t = np.linspace(0, 4, 12)
    y = np.append(np.exp(-t), np.zeros(12)) + np.tile([0.05, -0.05, -0.05, 0.05], 6)
    fits = chalkfit.fit(model, {"well": ["A1"] * 12 + ["A2"] * 12, "t": [*t, *t], "y": y}, by="well", executor=inline)
    assert fits.to_columns()["k mean"] == [fits["A1"].estimates["k"].mean, None]
