from pathlib import Path
from typing import Annotated

import typer

import chalkfit
from chalkfit.cli import options
from chalkfit.cli.console import print_json


def example(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Without a name, lists the examples.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Where to write.  [default: NAME]")] = None,
    json: options.Json = False,
) -> None:
    """Copy out an example: a model and simulated data."""
    if name is None:
        _list_examples(json)
        return
    paths = chalkfit.example(name, out=out)
    if json:
        print_json({"paths": list(map(str, paths))})
        return
    readme = next(path for path in paths if path.name == "README.md")
    commands = [line[2:] for line in readme.read_text(encoding="utf-8").splitlines() if line.startswith("$ ")]
    print(f"Wrote {', '.join(path.name for path in paths)} in {readme.parent}. Try:\n")
    print("\n".join(f"    {line}" for line in [f"cd {readme.parent}", *commands]))


def _list_examples(json: bool) -> None:
    from chalkfit.api.examples import example_folders

    titles = {
        name: folder.joinpath("README.md").read_text(encoding="utf-8").splitlines()[0].lstrip("# ")
        for name, folder in example_folders().items()
    }
    if json:
        print_json({"examples": {name: {"title": title} for name, title in titles.items()}})
    else:
        print("\n".join(f"{name:18}{title}" for name, title in titles.items()))
