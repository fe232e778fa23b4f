import hashlib
import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import filelock
import pytest

from chalkfit import OptionError
from chalkfit.report.contents import EXPLORATION, FIT
from chalkfit.report.folder import LOCK, RECORD, require_usable, write_results

FIRST = {"fit.chalkfit": b"1", "report.html": b"one", "figures/a.svg": b"a", "old/b.svg": b"b"}
SECOND = {"fit.chalkfit": b"2", "report.html": b"two", "figures/a.svg": b"A", "results.json": b"{}"}
EXPLORED = {"columns.csv": b"3", "report.html": b"three"}


def write(folder, files):
    return write_results(folder, FIT, files)


def ask(folder):
    require_usable(folder, FIT)


def held(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name not in (RECORD, LOCK))
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def test_replaces_its_own_files_removes_stale_ones_and_leaves_others(tmp_path):
    write(tmp_path, FIRST)
    (tmp_path / "figures/mine.png").write_bytes(b"mine")
    assert write(tmp_path, SECOND) == tuple(tmp_path / name for name in SECOND)
    assert held(tmp_path) == SECOND | {"figures/mine.png": b"mine"}
    assert not (tmp_path / "old").exists()


@pytest.mark.parametrize("attempt", [ask, lambda folder: write(folder, SECOND)])
@pytest.mark.parametrize(("name", "why"), [("results.json", "did not write"), ("figures/a.svg", "changed since")])
def test_refuses_a_foreign_or_edited_file_and_changes_nothing(tmp_path, attempt, name, why):
    write(tmp_path, FIRST)
    (tmp_path / name).write_bytes(b"mine")
    with pytest.raises(OptionError, match=f"{name}.*{why}"):
        attempt(tmp_path)
    assert held(tmp_path) == FIRST | {name: b"mine"}


def test_an_edited_file_is_not_left_among_the_results_of_another_run(tmp_path):
    write(tmp_path, FIRST)
    (tmp_path / "old/b.svg").write_bytes(b"mine")
    with pytest.raises(OptionError, match=r"b\.svg, changed since"):
        write(tmp_path, SECOND)
    assert held(tmp_path) == FIRST | {"old/b.svg": b"mine"}


@pytest.mark.parametrize("removed", ["nothing", "fit.chalkfit", "report.html"])
def test_what_remains_of_a_run_keeps_other_commands_out(tmp_path, removed):
    write(tmp_path, FIRST)
    (tmp_path / removed).unlink(missing_ok=True)
    before = held(tmp_path)
    with pytest.raises(OptionError, match="results of 'chalkfit fit'"):
        write_results(tmp_path, EXPLORATION, EXPLORED)
    assert held(tmp_path) == before


def test_an_emptied_folder_is_free_for_any_command(tmp_path):
    for path in write(tmp_path, FIRST):
        path.unlink()
    for _ in range(2):
        write_results(tmp_path, EXPLORATION, EXPLORED)
    assert held(tmp_path) == EXPLORED


@pytest.mark.parametrize("contents", [FIT, EXPLORATION], ids=["fit", "explore"])
def test_a_record_that_lists_the_files_of_two_commands_protects_both(tmp_path, contents):
    files = EXPLORED | {"fit.chalkfit": b"hours"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    hashes = {name: [hashlib.sha256(content).hexdigest()] for name, content in files.items()}
    (tmp_path / RECORD).write_text(json.dumps({"files": hashes}))
    with pytest.raises(OptionError, match="a folder is for one command"):
        write_results(tmp_path, contents, {contents.hallmark: b"new"})
    assert held(tmp_path) == files


def test_runs_at_the_same_time_leave_one_of_them_whole(tmp_path):
    runs = [dict.fromkeys([*FIRST, f"figures/only-{n}.svg"], b"%d" % n) for n in range(6)]
    start = threading.Barrier(len(runs))

    def run(files):
        start.wait()
        write(tmp_path, files)

    with ThreadPoolExecutor(len(runs)) as pool:
        list(pool.map(run, runs))
    assert held(tmp_path) in runs
    ask(tmp_path)


def test_a_run_does_not_wait_for_ever(tmp_path, monkeypatch):
    monkeypatch.setattr("chalkfit.report.folder._SECONDS_TO_WAIT", 0)
    with filelock.FileLock(tmp_path / LOCK), pytest.raises(OptionError, match="Another run is still writing"):
        write(tmp_path, FIRST)
    assert not held(tmp_path)


@pytest.mark.parametrize("step", range(1 + len(SECOND)))  # the record, then each file
def test_a_full_disk_leaves_the_earlier_results(tmp_path, fill_disk, step):
    write(tmp_path, FIRST)
    fill_disk(after=step)
    with pytest.raises(OptionError, match=f"{Path([RECORD, *SECOND][step]).name} cannot be written: No space"):
        write(tmp_path, SECOND)
    assert held(tmp_path) == FIRST


@pytest.mark.parametrize("is_after", [False, True])
@pytest.mark.parametrize("step", range(1 + len(FIRST) + len(SECOND)))
def test_an_interruption_at_any_step_leaves_the_earlier_results(tmp_path, monkeypatch, step, is_after):
    write(tmp_path, FIRST)
    replace, steps = os.replace, iter(range(100))

    def interrupted(source, target):
        is_now = next(steps) == step
        if is_after or not is_now:
            replace(source, target)
        if is_now:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "replace", interrupted)
        write(tmp_path, SECOND)
    assert held(tmp_path) == FIRST
    write(tmp_path, SECOND)
    assert held(tmp_path) == SECOND


def test_nothing_outside_the_folder_is_touched(tmp_path):
    folder = tmp_path / "results"
    write(folder, FIRST)
    (tmp_path / "outside").write_bytes(b"one")
    record = json.loads((folder / RECORD).read_text(encoding="utf-8"))
    record["files"]["../outside"] = record["files"]["report.html"]
    (folder / RECORD).write_text(json.dumps(record))
    write(folder, SECOND)
    with pytest.raises(OptionError, match="not the name of a file inside"):
        write(folder, {"../outside": b"two"})
    assert (tmp_path / "outside").read_bytes() == b"one"


def test_a_damaged_record_or_a_file_in_the_way_is_explained(tmp_path):
    (tmp_path / RECORD).write_text("[1]")
    with pytest.raises(OptionError, match="damaged"):
        write(tmp_path, FIRST)
    for attempt in (ask, lambda folder: write(folder, FIRST)):
        with pytest.raises(OptionError, match="cannot be written"):
            attempt(tmp_path / RECORD / "results")


def test_asking_first_leaves_nothing_behind(tmp_path):
    ask(tmp_path / "a" / "b")
    assert not list(tmp_path.iterdir())
