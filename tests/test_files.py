"""New files are written whole or not at all, and never over another's."""

import errno
import itertools
import math
import os
import time
from contextlib import nullcontext
from pathlib import Path

import pytest

from chalkfit import OptionError
from chalkfit.files import remove_abandoned, replace_file, write_new_files


def held(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_name_that_another_run_takes_meanwhile_is_left_to_it(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: (tmp_path / "b").write_bytes(b"theirs"))
    with pytest.raises(OptionError, match="b cannot be written"):
        write_new_files(tmp_path, {"a": b"ours", "b": b"ours"})
    assert held(tmp_path) == {"b": b"theirs"}


def test_a_file_with_the_same_content_is_no_obstacle_and_outlives_a_failure(tmp_path, fill_disk):
    write_new_files(tmp_path, {"a": b"1"})
    write_new_files(tmp_path, {"a": b"1", "b": b"2"})
    with pytest.raises(OptionError, match="b exists already"):
        write_new_files(tmp_path, {"c": b"3", "b": b"other"})
    fill_disk()
    with pytest.raises(OptionError, match="c cannot be written"):
        write_new_files(tmp_path, {"a": b"1", "c": b"3"})
    assert held(tmp_path) == {"a": b"1", "b": b"2"}


@pytest.mark.parametrize("name", ["", "a\0b", "x" * 5000], ids=["folder", "null", "long"])
def test_an_impossible_name_is_explained(tmp_path, name):
    with pytest.raises(OptionError, match=r"is a folder|cannot be written"):
        write_new_files(tmp_path, {name: b"1"})
    assert not held(tmp_path)


def test_files_get_the_usual_permissions(tmp_path):
    (tmp_path / "usual").write_bytes(b"1")
    write_new_files(tmp_path, {"new": b"1"})
    replace_file(tmp_path / "replaced", b"1")
    assert len({file.stat().st_mode for file in tmp_path.iterdir()}) == 1


def test_only_old_hidden_files_count_as_abandoned(tmp_path):
    for name in ("mine", ".chalkfit-writing-old", ".chalkfit-writing-now"):
        (tmp_path / name).touch()
        if not name.endswith("now"):
            os.utime(tmp_path / name, (0, 0))
    remove_abandoned(tmp_path)
    assert set(held(tmp_path)) == {"mine", ".chalkfit-writing-now"}


@pytest.mark.parametrize("refusals", [2, math.inf], ids=["scanner", "spreadsheet"])
def test_a_file_that_windows_finds_in_use_is_waited_for_but_not_for_ever(refusals, tmp_path, monkeypatch):
    replace, tries = os.replace, itertools.count()

    def replace_unless_held(source, target):
        if next(tries) < refusals:
            error = PermissionError(errno.EACCES, "The file is being used by another process")
            error.winerror = 32
            raise error
        replace(source, target)

    (tmp_path / "a").write_bytes(b"earlier")
    monkeypatch.setattr(os, "replace", replace_unless_held)
    monkeypatch.setattr(time, "sleep", lambda _: None)
    is_released = refusals < math.inf
    with nullcontext() if is_released else pytest.raises(OptionError, match="open in another program"):
        replace_file(tmp_path / "a", b"new")
    assert held(tmp_path) == {"a": b"new" if is_released else b"earlier"}


def test_a_forbidden_folder_is_tried_only_once(tmp_path, monkeypatch):
    tried = []

    def refuse(path, *_, **__):
        tried.append(path)
        raise PermissionError(errno.EACCES, "Access is denied")

    with monkeypatch.context() as forbidden:
        forbidden.setattr(Path, "open", refuse)
        with pytest.raises(OptionError, match="Access is denied"):
            replace_file(tmp_path / "a", b"1")
    assert len(tried) == 1
