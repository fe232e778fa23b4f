from pathlib import Path
from typing import Annotated

import typer

import chalkfit


def example(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Without a name, lists the examples.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Where to write.  [default: NAME]")] = None,
) -> None:
    """Copy out an example: a model and simulated data."""
    from chalkfit.api.examples import example_folders

    if name is None:
        for known, folder in example_folders().items():
            print(f"{known:18}{folder.joinpath('README.md').read_text(encoding='utf-8').splitlines()[0].lstrip('# ')}")
        return
    paths = chalkfit.example(name, out=out)
    readme = next(path for path in paths if path.name == "README.md")
    commands = [line[2:] for line in readme.read_text(encoding="utf-8").splitlines() if line.startswith("$ ")]
    print(f"Wrote {', '.join(path.name for path in paths)} in {readme.parent}. Try:\n")
    print("\n".join(f"    {line}" for line in [f"cd {readme.parent}", *commands]))
