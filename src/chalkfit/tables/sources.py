"""The names of data files in results. These are for sending, so they leave out the folders of the machine."""

from collections.abc import Sequence
from pathlib import PureWindowsPath

_BEFORE_A_SHEET = ', sheet "'


def short_sources(sources: Sequence[str]) -> list[str]:
    """With only as many folders as it takes to tell the files apart. A source may go on to name a sheet."""
    split = [source.partition(_BEFORE_A_SHEET) for source in sources]
    paths = {file: PureWindowsPath(file).parts for file, _, _ in split}
    depth = 1
    while len({parts[-depth:] for parts in paths.values()}) < len(set(paths.values())):
        depth += 1
    return ["/".join(paths[file][-depth:]) + "".join(sheet) for file, *sheet in split]
