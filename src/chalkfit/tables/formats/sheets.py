"""The sheet that `--sheet` names."""

from collections.abc import Sequence

from chalkfit.errors import DataError, did_you_mean, listing
from chalkfit.tables.spelling import header_key, quoted


def named_sheet(names: Sequence[str], source: str, wanted: str) -> str:
    found = [wanted] if wanted in names else [name for name in names if header_key(name) == header_key(wanted)]
    if len(found) != 1:
        raise DataError(
            f"{source} has no sheet {quoted(wanted)}. Its sheets are {listing(map(quoted, names))}."
            + did_you_mean(wanted, filter(str.isprintable, names))
        )
    return found[0]
