"""The work that the server starts with, from the files that the user named."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from chalkfit.api.data import DataOptions
from chalkfit.api.inputs import TABLE_ENDINGS, read_model_file
from chalkfit.api.outputs import PathLike
from chalkfit.errors import DataError, OptionError
from chalkfit.tables.capacity import MAX_BYTES, check_size
from chalkfit.tables.reading import split_whereabouts
from chalkfit.tables.reshaping.files import file_names
from chalkfit.workbench.requests import MOST_FILES, Originals
from chalkfit.workbench.saving import ENDING, WORK_BYTES, unpack_work
from chalkfit.workbench.work import DataFile, Inputs, PieceOfWork


def work_from(
    model: PathLike | None, data: PathLike | Sequence[PathLike] | None, options: DataOptions
) -> tuple[PieceOfWork, Originals]:
    if model is None or Path(model).suffix.lower() != ENDING:
        return _from_files(model, data, options)
    if data is not None or options.given:
        raise OptionError(f"{os.fspath(model)} holds its own data and options. Give it alone.")
    return unpack_work(_read_bytes(Path(model), WORK_BYTES), os.fspath(model)), Originals()


def _from_files(
    model: PathLike | None, data: PathLike | Sequence[PathLike] | None, options: DataOptions
) -> tuple[PieceOfWork, Originals]:
    text = "" if model is None else _read_model(model)
    paths = _paths(data)
    joined_paths, parts = zip(*map(_with_part, _paths(options.join)), strict=True) if options.join else ((), ())
    check_size("The workbench", len(paths) + len(joined_paths), MOST_FILES, "files")
    tables, joined = _read_files(paths), _read_files(joined_paths)
    check_size("The workbench", sum(len(file.content) for file in [*tables, *joined]), MAX_BYTES, "bytes of data")
    if joined and not tables:
        raise OptionError("--join is about a data file. Give one, or leave it out.")
    inputs = Inputs(
        text=text,
        name=Inputs.name if model is None else Path(model).name,
        data=tables[0] if tables else None,
        stacked=tables[1:],
        join=tuple(replace(file, part=part) for file, part in zip(joined, parts, strict=True)),
        sheet=None if options.sheet is None else str(options.sheet),
        range=None if options.range is None else str(options.range),
        transpose=bool(options.transpose),
        missing=options.markers,
        where=options.where,
    )
    on_disk = tuple(map(_full_path, [*paths, *joined_paths]))
    model_path = None if model is None else _full_path(model)
    return PieceOfWork(inputs), Originals(model_path, on_disk[0] if on_disk else None, on_disk[1:])


def _with_part(path: Path) -> tuple[Path, str]:
    """The file, and the sheet or the cells that follow it after a #."""
    file = os.fspath(split_whereabouts(path)[0])
    return Path(file), os.fspath(path).removeprefix(file).removeprefix("#")


def _full_path(path: PathLike) -> Path:
    """Links are not followed, since the column `file` holds the names by which the user knows the files."""
    return Path(os.path.abspath(os.path.expanduser(path)))


def _paths(given: PathLike | Sequence[PathLike] | None) -> list[Path]:
    if given is None:
        return []
    paths = []
    for path in given if isinstance(given, list | tuple) else [given]:
        if not isinstance(path, str | os.PathLike):
            raise OptionError(f"The workbench takes files, not a {type(path).__name__}. Save it, and give its path.")
        paths.append(Path(path))
    return paths


def _read_model(path: str | os.PathLike[str]) -> str:
    """Errors in the text are left for the page to show, where they can be repaired."""
    if (suffix := Path(path).suffix.lower()) in TABLE_ENDINGS:
        raise OptionError(
            f"{os.fspath(path)} is data, and the model comes first. Leave it out and drop it on the page."
        )
    if suffix in (".stan", ".py"):
        raise OptionError(f"The workbench takes only chalkfit's model language, not {os.fspath(path)}.")
    return read_model_file(path)


def _read_files(paths: Sequence[Path]) -> tuple[DataFile, ...]:
    """Each is named with as many of its folders as tell it from the others, as in day1/plate.csv."""
    if not paths:
        return ()
    files = []
    seen = set()
    for path, label in zip(paths, file_names([str(_full_path(path)) for path in paths]), strict=True):
        name = "/".join([*label.split("/")[:-1], path.name])
        files.append(DataFile(name, _read_bytes(path)))
        if (real := path.expanduser().resolve()) in seen:
            raise OptionError(f"{path} is given twice. Give it once.")
        seen.add(real)
    return tuple(files)


def _read_bytes(path: Path, most: int = MAX_BYTES) -> bytes:
    try:
        with path.expanduser().open("rb") as file:
            content = file.read(most + 1)
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error.strerror}. Give a CSV file or a workbook.") from None
    check_size(str(path), len(content), most, "bytes")
    return content
