import errno
import itertools
import os
import shutil
from concurrent.futures import Executor, Future
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

pytest.register_assert_rewrite("support")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture
def examples(tmp_path, monkeypatch):
    """Works in a scratch folder that holds the files of every example, side by side."""
    for file in (ROOT / "examples").glob("*/*"):
        if file.name != "README.md":
            shutil.copy(file, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def command():
    """Runs the command in this process. The result has exit_code, stdout and stderr."""
    from chalkfit.cli.app import app

    def run(*args, **options):
        return CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False, **options)

    return run


@pytest.fixture
def fill_disk(monkeypatch):
    """Once this is called, only so many more files reach the disk."""

    def fill(after=0):
        written = itertools.count()

        def fsync(_):
            if next(written) >= after:
                raise OSError(errno.ENOSPC, "No space left on device")

        monkeypatch.setattr(os, "fsync", fsync)

    return fill


class Inline(Executor):
    """Runs each task at once, in this process, and counts them."""

    count = 0

    def submit(self, work, /, *args):
        self.count += 1
        future = Future()
        future.set_result(work(*args))
        return future


@pytest.fixture
def inline():
    return Inline()
