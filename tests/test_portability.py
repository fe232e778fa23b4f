"""What differs on Windows, in tests that run on every system."""

import errno
import re
import subprocess
import sys
from pathlib import Path

import pytest
import stanli

import chalkfit
from chalkfit.cli import app as commands
from chalkfit.cli.streams import OutputLost

SOURCE = Path(chalkfit.__file__).parent


def lines_that_match(pattern):
    files = sorted(SOURCE.rglob("*.py"))
    assert files
    lines = (line for file in files for line in file.read_text(encoding="utf-8").splitlines())
    return [line for line in lines if re.search(pattern, line)]


def test_no_file_is_staged_with_tempfile():
    """It keeps colleagues out of what it makes, and on Windows tries names for hours in a forbidden folder."""
    assert lines_that_match(r"(import|from) tempfile") == []


def test_no_advice_puts_a_value_in_single_quotes(command):
    """The Command Prompt does not know them, and would take --where 'dose > 0' for output to a file."""
    assert lines_that_match(r"--[a-z]+ '[\w{<]") == []
    for name in (each.callback.__name__ for each in commands.app.registered_commands):
        assert re.findall(r"\s'\w[^']*[ <>][^']*'", command(name, "--help").stdout) == []


def test_a_syntax_error_has_its_place_where_the_compiler_is_a_separate_program(monkeypatch):
    said = "Semantic error in 'string', line 2, column 22 to column 23:\n\nIdentifier \"q\" not in scope.\n\n"
    failed = subprocess.CompletedProcess([], 1, "", said)
    monkeypatch.setattr(stanli._lib, "stanli_has_embedded_stanc", lambda: 0)
    monkeypatch.setattr(stanli, "_compiler_command", lambda *_: [])
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: failed)
    with pytest.raises(chalkfit.ModelError, match='line 2: Identifier "q" not in scope') as raised:
        chalkfit.fit("parameters { real x; }\nmodel { x ~ normal(0, q); }")
    assert (raised.value.place.line, raised.value.place.column) == (2, 23)


WORKER_WITH_A_CHILD = """
import subprocess, sys
from chalkfit.workbench.worker import _Channel

channel = _Channel()
child = "import os; os.write(1, b'<' + os.read(0, 9) + b'>')"
subprocess.run([sys.argv[1], "-c", child], stderr=subprocess.DEVNULL, check=True)
channel.tell({})
"""
# On Windows, some editors run Python as this program, which has no console.
INTERPRETERS = [sys.executable, *map(str, Path(sys.executable).parent.glob("pythonw.exe"))]


@pytest.mark.parametrize("python", INTERPRETERS, ids=lambda path: Path(path).stem)
def test_a_process_that_a_worker_starts_shares_neither_of_its_pipes(python):
    """Stan's compiler is one on Windows, where it would hang on a pipe that a thread is reading."""
    words = [python, "-c", WORKER_WITH_A_CHILD, sys.executable]
    done = subprocess.run(words, input=b"an order", capture_output=True, timeout=120)
    assert (done.stderr, done.stdout.lstrip(b"\0")) == (b"<>", b"\3{}\n")


@pytest.fixture
def given_to_fit(tmp_path, monkeypatch, command):
    """What `fit` receives from a shell that leaves wildcards alone."""
    for name in ("run2.csv", "run1.csv", "run[1].csv", "m"):
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(commands, "_SHELL_EXPANDS_WILDCARDS", False)
    received = {}

    def fit(model, data, **options):
        received.update(options, data=data)
        raise chalkfit.FitError("Enough.")

    def given(*words):
        assert "Enough." in command("fit", "m", *words).stderr
        return received

    monkeypatch.setattr(chalkfit, "fit", fit)
    return given


@pytest.mark.parametrize(
    ("words", "files"),
    [
        (["run?.csv"], ["run1.csv", "run2.csv"]),
        (["--transpose", "run?.csv"], ["run1.csv", "run2.csv"]),
        (["run[1].csv", "run2.csv"], ["run[1].csv", "run2.csv"]),
        (["run[1]*", "absent*"], ["run[1].csv", "absent*"]),
    ],
)
def test_wildcards_stand_for_files(words, files, given_to_fit):
    assert given_to_fit(*words)["data"] == files


def test_the_values_of_options_are_no_wildcards(given_to_fit):
    assert list(given_to_fit("run1.csv", "--missing", "*", "--missing", "?")["missing"]) == ["*", "?"]


@pytest.mark.parametrize(
    ("system", "number", "has_left"),
    [("win32", errno.EINVAL, True), ("win32", errno.ENOSPC, False), ("linux", errno.EINVAL, False)],
)
def test_a_closed_pipe_is_told_from_other_failures(system, number, has_left, monkeypatch):
    monkeypatch.setattr(sys, "platform", system)
    assert OutputLost(OSError(number, "")).has_reader_left == has_left
