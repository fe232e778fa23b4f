from typing import Annotated

from typer import Argument, Option

import chalkfit
from chalkfit.cli import options
from chalkfit.cli.console import print_result


def suggest(
    low: Annotated[float, Argument(metavar="LOW", help="You would be surprised by a value below this...")],
    high: Annotated[float, Argument(metavar="HIGH", help="...or above this.")],
    typical: Annotated[float | None, Option(metavar="VALUE", help="A typical value, if you know one.")] = None,
    min: Annotated[float | None, Option(metavar="VALUE", help="Nothing lower is possible: 0 for a length.")] = None,
    max: Annotated[float | None, Option(metavar="VALUE", help="Nothing higher is possible: 1 for a fraction.")] = None,
    name: Annotated[str, Option("--name", metavar="NAME", help="The parameter's name, for the line to paste.")] = "x",
    json: options.Json = False,
) -> None:
    """Suggest priors for a plausible range."""
    found = chalkfit.suggest(low, high, typical=typical, min=min, max=max, name=name)
    print_result(found, json)
