"""What each function does with `out`: it looks for obstacles before the work, and spoils no other file."""

from functools import partial

import pytest

import chalkfit
from chalkfit import progress
from chalkfit.api.outputs import check_folder
from chalkfit.calibration.verdict import FEWEST_SIMULATIONS
from chalkfit.report.contents import OF_EVERY_COMMAND

MEAN = "data y\nmu ~ Normal(0, 5)\ntwice = 2 * mu\ny ~ Normal(mu, 1)"
LINE = "data x, y\nmu ~ Normal(0, 5)\ntwice = 2 * mu\ny ~ Normal(mu * x, 1)"
DATA = {"x": [1, 2, 3, 4, 5], "y": [0.8, 2.3, 2.9, 4.4, 4.7]}


@pytest.mark.parametrize(
    ("run", "work"),
    [
        (lambda **out: chalkfit.priors(LINE, DATA, **out), "priors.examine_priors"),
        (lambda **out: chalkfit.compare([MEAN, LINE], DATA, **out), "comparing.fit"),
        (lambda **out: chalkfit.explore(DATA, **out), "exploring.explore_table"),
    ],
    ids=["priors", "compare", "explore"],
)
def test_only_its_own_files_are_in_the_way(run, work, tmp_path, monkeypatch):
    shared = tmp_path / "shared"
    shared.mkdir()
    (shared / "estimates.csv").write_text("mine")
    run(out=shared, pdf=True)
    assert (shared / "estimates.csv").read_text() == "mine"

    monkeypatch.setattr(f"chalkfit.api.{work}", lambda *args, **options: pytest.fail("the work began"))
    written = set(shared.rglob("[!.]*.*")) - {shared / "estimates.csv"}
    assert written
    for file in written:
        foreign = tmp_path / file.name / file.relative_to(shared)
        foreign.parent.mkdir(parents=True)
        foreign.write_text("mine")
        with pytest.raises(chalkfit.OptionError, match=file.name):
            run(out=tmp_path / file.name, pdf=True)


def every_file(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def writers(inline):
    """By command, a call that writes a folder."""
    grouped = DATA | {"g": list("aabbb")}
    return {
        "fit": partial(chalkfit.fit, MEAN, DATA),
        "fit --by": partial(chalkfit.fit, MEAN, grouped, by="g", executor=inline),
        "explore": partial(chalkfit.explore, DATA),
        "priors": partial(chalkfit.priors, MEAN),
        "compare": partial(chalkfit.compare, [MEAN, MEAN.replace("0, 5", "0, 2")], DATA),
        "calibrate": partial(chalkfit.calibrate, MEAN, DATA, simulations=FEWEST_SIMULATIONS, executor=inline),
        "plan": partial(chalkfit.plan, MEAN, count=5, executor=inline),
    }


@pytest.mark.parametrize("contents", OF_EVERY_COMMAND, ids=lambda contents: contents.command)
def test_no_command_touches_the_results_of_another(contents, writers, tmp_path):
    writers.pop(contents.command)(out=tmp_path)
    assert [each for each in OF_EVERY_COMMAND if (tmp_path / each.hallmark).exists()] == [contents]
    before = every_file(tmp_path)
    for write in writers.values():
        with pytest.raises(chalkfit.OptionError, match=f"results of 'chalkfit {contents.command}'"):
            write(out=tmp_path)
    assert every_file(tmp_path) == before
    check_folder(tmp_path, contents)


@pytest.mark.parametrize("name", ["fit --by", "calibrate"])
def test_an_interrupted_run_keeps_its_folder(name, writers, tmp_path):
    def interrupt(activity, done):
        if activity.startswith("Fitted 1 of"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), progress.listening(interrupt):
        writers.pop(name)(out=tmp_path)
    before = every_file(tmp_path)
    for write in writers.values():
        with pytest.raises(chalkfit.OptionError, match=f"unfinished run of 'chalkfit {name}'"):
            write(out=tmp_path)
    assert every_file(tmp_path) == before


@pytest.mark.parametrize(
    ("write", "whole_files"),
    [
        (partial(chalkfit.simulate, MEAN, DATA), 0),
        (partial(chalkfit.predict, LINE, DATA, at=["x=2"]), 0),
        (partial(chalkfit.new, "line", DATA, x="x", y="y"), 0),
        (partial(chalkfit.export, MEAN, DATA), 1),
        (partial(chalkfit.example, "tubulin"), 2),
    ],
    ids=["simulate", "predict", "new", "export", "example"],
)
def test_a_full_disk_leaves_no_file(write, whole_files, tmp_path, fill_disk):
    fill_disk(after=whole_files)
    with pytest.raises(chalkfit.OptionError, match=r"target\S* cannot be written: No space"):
        write(out=tmp_path / "target")
    assert not every_file(tmp_path)


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    paths = chalkfit.example("tubulin", out="~/a") + chalkfit.export(MEAN, DATA, out="~/b").paths
    assert {path.parent.parent for path in paths} == {tmp_path / "home"}
