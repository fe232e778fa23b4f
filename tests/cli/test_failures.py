"""Every way to fail ends in a message, an exit status and, if it was asked for, JSON."""

import json
import os
import subprocess
import sys

import pytest

import chalkfit
from chalkfit.cli.app import app

NAMES = [command.callback.__name__ for command in app.registered_commands]
SIMULATE = "simulate tubulin.model tubulin.csv"
needs_a_full_device = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="only Linux has one")
needs_posix = pytest.mark.skipif(os.name != "posix", reason="it uses the shell's redirections")


@pytest.mark.parametrize(
    "line",
    [
        *(f"{name} --no-such-option" for name in NAMES),
        "fti",
        "--no-such-option fit",
        "fit",
        "fit tubulin.model tubulin.csv --seed one",
        "fit tubulin.model tubulin.csv --seed 1 --seed 2",
        "fit absent.model tubulin.csv",
        "fit tubulin.model absent.csv",
        "fit tubulin.model tubulin.csv --out tubulin.csv",
        "explore absent.csv",
        "suggest 2 1",
        "suggest 1 2 3",
        "plan tubulin.model tubulin.csv",
        "predict absent.chalkfit",
    ],
)
def test_wrong_input_is_told_in_json_too(line, command, examples):
    plain, done = command(*line.split()), command(*line.split(), "--json")
    assert (plain.exit_code, done.exit_code, plain.stdout, plain.stderr) == (2, 2, "", done.stderr)
    assert json.loads(done.stdout) == {"status": "fail", "error": done.stderr.partition("Error: ")[2].strip()}


def test_data_after_the_source_of_a_plan_are_shown_their_place(command, examples):
    done = command("plan", "tubulin.model", "tubulin.csv")
    assert done.exit_code == 2
    assert "chalkfit fit MODEL DATA --out pilot" in done.stderr and "--design" in done.stderr


def failing_with(error):
    def fit(*args, **options):
        raise error

    return fit


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [(chalkfit.FitError("No mode."), 1, "No mode."), (MemoryError(), 1, "memory"), (KeyboardInterrupt(), 130, "Stop")],
)
def test_a_fit_that_does_not_finish_is_told_in_json_too(error, status, words, command, monkeypatch):
    monkeypatch.setattr(chalkfit, "fit", failing_with(error))
    done = command("fit", "a", "b", "--json")
    found = json.loads(done.stdout)
    assert (done.exit_code, found["status"]) == (status, "fail")
    assert words in found["error"] and found["error"] in done.stderr


def test_a_bug_is_told_in_json_and_keeps_its_traceback(monkeypatch, capsys):
    monkeypatch.setattr(chalkfit, "fit", failing_with(ZeroDivisionError("oops")))
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)  # Typer sets its own.
    with pytest.raises(ZeroDivisionError):
        app(["fit", "a", "b", "--json"])
    assert "ZeroDivisionError: oops" in json.loads(capsys.readouterr().out)["error"]


def in_shell(line, stdout=subprocess.PIPE):
    whole = f'"{sys.executable}" -m chalkfit {line}'
    return subprocess.run(whole, shell=True, stdout=stdout, stderr=subprocess.PIPE, encoding="utf-8", check=False)


BROKEN = [pytest.param(">/dev/full", marks=needs_a_full_device), pytest.param(">&-", marks=needs_posix)]


@pytest.mark.parametrize("redirection", BROKEN)
@pytest.mark.parametrize("line", ["--help", "--version", "example --json", SIMULATE])
def test_lost_output_is_an_error_of_one_line(line, redirection, examples):
    done = in_shell(f"{line} {redirection}")
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("Error: standard output cannot be written")
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("redirection", BROKEN)
@pytest.mark.parametrize(("line", "status"), [("fit --json", 2), ("explore tubulin.csv --json --out look", 0)])
def test_lost_messages_change_neither_the_output_nor_the_status(line, status, redirection, examples):
    done = in_shell(f"{line} 2{redirection}")
    assert done.returncode == status
    assert ("error" in json.loads(done.stdout)) == bool(status)


@pytest.mark.parametrize("line", ["--help", SIMULATE])
def test_a_reader_that_has_left_is_no_cause_for_a_message(line, examples):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        done = in_shell(line, stdout=pipe)
    said = [line for line in done.stderr.splitlines() if not line.endswith(" s)")]  # A slow computer shows progress.
    assert (done.returncode, said) == (141, [])
