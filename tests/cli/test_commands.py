"""The commands and the public functions agree."""

import inspect
import json
from pathlib import Path

import pytest

import chalkfit
from chalkfit.cli.app import app

COMMANDS = {command.callback.__name__: command.callback for command in app.registered_commands}
FORMATS = {"json", "csv"}
# A flag cannot also take values, so the names that `states` takes in Python have an option of their own.
ONLY_TYPED = FORMATS | {"state", "part", "band"}
ONLY_IN_PYTHON = {"announce", "ax", "axes", "executor"}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_the_options_and_defaults_of_its_function(name):
    typed, called = (inspect.signature(each).parameters for each in (COMMANDS[name], getattr(chalkfit, name)))
    assert "json" in typed
    assert typed.keys() - ONLY_TYPED == called.keys() - ONLY_IN_PYTHON
    for option in typed.keys() - ONLY_TYPED:
        if (default := called[option].default) is not inspect.Parameter.empty:
            assert typed[option].default == (None if default == () else default), option


@pytest.mark.parametrize("name", [name for name in COMMANDS if "sheet" in inspect.signature(COMMANDS[name]).parameters])
def test_a_command_passes_on_how_to_read_the_table(name, command, monkeypatch):
    def refuse(*args, **options):
        passed.update(options)
        raise chalkfit.OptionError("Far enough.")

    passed = {}
    monkeypatch.setattr(chalkfit, name, refuse)
    arguments = ["a"] if name == "plan" else ["a", "b"]
    command(
        name,
        *arguments,
        "--where",
        "x>0",
        "--missing",
        "-",
        "--sheet",
        "s",
        "--range",
        "A:B",
        "--transpose",
        "--join",
        "m",
    )
    expected = {"where": "x>0", "missing": ["-"], "sheet": "s", "range": "A:B", "transpose": True, "join": ["m"]}
    assert {option: passed[option] for option in expected} == expected


def test_example_prints_json(command, tmp_path):
    assert json.loads(command("example", "--json").stdout)["examples"]["tubulin"]["title"] in command("example").stdout
    paths = json.loads(command("example", "tubulin", "--out", tmp_path, "--json").stdout)["paths"]
    assert set(map(Path, paths)) == set(tmp_path.iterdir())
