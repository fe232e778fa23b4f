import json
import os

import pytest

from chalkfit import OptionError
from chalkfit.report import require_writable, write_results
from chalkfit.report.folder import RECORD

FIRST = {"report.html": b"one", "figures/a.svg": b"a", "old/b.svg": b"b"}
SECOND = {"report.html": b"two", "figures/a.svg": b"A", "results.json": b"{}"}


def held(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != RECORD)
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def test_replaces_its_own_files_removes_stale_ones_and_leaves_others(tmp_path):
    write_results(tmp_path, FIRST)
    (tmp_path / "figures/mine.png").write_bytes(b"mine")
    assert write_results(tmp_path, SECOND) == tuple(tmp_path / name for name in SECOND)
    assert held(tmp_path) == SECOND | {"figures/mine.png": b"mine"}
    assert not (tmp_path / "old").exists()


@pytest.mark.parametrize("attempt", [require_writable, lambda folder: write_results(folder, SECOND)])
@pytest.mark.parametrize(("name", "why"), [("results.json", "did not write"), ("figures/a.svg", "changed since")])
def test_refuses_a_foreign_or_edited_file_and_changes_nothing(tmp_path, attempt, name, why):
    write_results(tmp_path, FIRST)
    (tmp_path / name).write_bytes(b"mine")
    with pytest.raises(OptionError, match=f"{name}.*{why}"):
        attempt(tmp_path)
    assert held(tmp_path) == FIRST | {name: b"mine"}


def test_an_edited_file_that_is_no_longer_written_stays(tmp_path):
    write_results(tmp_path, FIRST)
    (tmp_path / "old/b.svg").write_bytes(b"mine")
    write_results(tmp_path, SECOND)
    assert held(tmp_path) == SECOND | {"old/b.svg": b"mine"}


def test_only_another_fit_replaces_a_saved_fit(tmp_path):
    write_results(tmp_path, FIRST | {"fit.chalkfit": b"hours"})
    write_results(tmp_path, SECOND)
    assert held(tmp_path) == SECOND | {"fit.chalkfit": b"hours"}
    write_results(tmp_path, {"fit.chalkfit": b"new"})
    assert held(tmp_path) == {"fit.chalkfit": b"new"}


@pytest.mark.parametrize("is_after", [False, True])
@pytest.mark.parametrize("step", range(7))
def test_an_interruption_at_any_step_leaves_the_earlier_results(tmp_path, monkeypatch, step, is_after):
    write_results(tmp_path, FIRST)
    replace, steps = os.replace, iter(range(100))

    def interrupted(source, target):
        is_now = next(steps) == step
        if is_after or not is_now:
            replace(source, target)
        if is_now:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "replace", interrupted)
        write_results(tmp_path, SECOND)
    assert held(tmp_path) == FIRST
    write_results(tmp_path, SECOND)
    assert held(tmp_path) == SECOND


def test_nothing_outside_the_folder_is_touched(tmp_path):
    folder = tmp_path / "results"
    write_results(folder, FIRST)
    (tmp_path / "outside").write_bytes(b"one")
    record = json.loads((folder / RECORD).read_text())
    record["files"]["../outside"] = record["files"]["report.html"]
    (folder / RECORD).write_text(json.dumps(record))
    write_results(folder, SECOND)
    with pytest.raises(OptionError, match="not the name of a file inside"):
        write_results(folder, {"../outside": b"two"})
    assert (tmp_path / "outside").read_bytes() == b"one"


def test_a_damaged_record_or_a_file_in_the_way_is_explained(tmp_path):
    (tmp_path / RECORD).write_text("[1]")
    with pytest.raises(OptionError, match="damaged"):
        write_results(tmp_path, FIRST)
    for attempt in (require_writable, lambda folder: write_results(folder, FIRST)):
        with pytest.raises(OptionError, match="cannot be written"):
            attempt(tmp_path / RECORD / "results")


def test_asking_first_leaves_nothing_behind(tmp_path):
    require_writable(tmp_path / "a" / "b")
    assert not list(tmp_path.iterdir())
