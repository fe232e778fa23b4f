"""Each function looks for its own files in the folder, before the work."""

import pytest

import chalkfit
from chalkfit.report import write_results

MEAN = "data y\nmu ~ Normal(0, 5)\ntwice = 2 * mu\ny ~ Normal(mu, 1)"
LINE = "data x, y\nmu ~ Normal(0, 5)\ntwice = 2 * mu\ny ~ Normal(mu * x, 1)"
DATA = {"x": [1, 2, 3, 4, 5], "y": [0.8, 2.3, 2.9, 4.4, 4.7]}


@pytest.mark.parametrize(
    ("run", "work"),
    [
        (lambda **out: chalkfit.priors(LINE, DATA, **out), "priors.examine_priors"),
        (lambda **out: chalkfit.compare([MEAN, LINE], DATA, **out), "comparing.fit"),
    ],
    ids=["priors", "compare"],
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


def test_an_edited_table_of_another_command_is_left_alone(tmp_path):
    write_results(tmp_path, {"estimates.csv": b"written"})
    (tmp_path / "estimates.csv").write_text("edited")
    chalkfit.priors(MEAN, out=tmp_path)
    assert (tmp_path / "estimates.csv").read_text() == "edited"


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    paths = chalkfit.example("tubulin", out="~/a") + chalkfit.export(MEAN, DATA, out="~/b").paths
    assert {path.parent.parent for path in paths} == {tmp_path / "home"}
