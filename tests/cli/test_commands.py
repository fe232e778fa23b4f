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


def test_example_prints_json(command, tmp_path):
    assert json.loads(command("example", "--json").stdout)["examples"]["tubulin"]["title"] in command("example").stdout
    paths = json.loads(command("example", "tubulin", "--out", tmp_path, "--json").stdout)["paths"]
    assert set(map(Path, paths)) == set(tmp_path.iterdir())
