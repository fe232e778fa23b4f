"""From the bytes of a saved fit to a result. Nothing is refitted."""

import io
import json
import math
import types
import typing
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from functools import cache
from typing import Any

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel, bind
from chalkfit.binding.windows import Window
from chalkfit.checks import Check
from chalkfit.errors import ChalkfitError, DataError
from chalkfit.inference.grids.grid import Grid
from chalkfit.language import parse_model
from chalkfit.results import Asked, Estimate, Result, RowCount
from chalkfit.settings import Selection
from chalkfit.storage.archive import (
    FORMAT,
    MANIFEST,
    MOST_BYTES,
    MOST_TEXT_BYTES,
    VERSION,
    is_oversized,
    read_array,
    read_member,
)
from chalkfit.storage.data import read_data
from chalkfit.version import __version__

# What zipfile, json and NumPy raise for bytes that are not what they should be.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, LookupError, TypeError)

# A reason may quote the file, at any length.
_LONGEST_REASON = 300

_hints = cache(typing.get_type_hints)


def read_fit(content: bytes, name: str = "The file") -> Result:
    """`name` is for messages. Raises DataError for anything but a whole saved fit that this version understands."""
    remedy = "Give a file that --out or fit.save wrote, such as results/fit.chalkfit."
    if not content.startswith(b"PK"):
        raise DataError(f"{name} is not a saved fit. {remedy}")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if is_oversized(archive):
                raise DataError(
                    f"{name} unpacks to more than a saved fit may: {MOST_BYTES:,} bytes, of which "
                    f"{MOST_TEXT_BYTES:,} are text. Fit the model again."
                )
            if not (manifest := read_manifest(archive)):
                raise DataError(f"{name} is not a saved fit. {remedy}")
            if manifest["format_version"] > VERSION:
                raise DataError(
                    f"{name} was saved by chalkfit {manifest.get('chalkfit_version')} in format "
                    f"{manifest['format_version']}, and chalkfit {__version__} reads formats up to {VERSION}. "
                    "Install that version of chalkfit, or a later one."
                )
            return _result(archive, manifest)
    except DAMAGE as error:
        is_bare_key = isinstance(error, KeyError) and " " not in str(error)
        reason = f"{error} is missing" if is_bare_key else str(error)
        raise DataError(
            f"{name} is damaged ({reason[:_LONGEST_REASON]}). Copy it again, or fit the model again."
        ) from None


def read_manifest(archive: zipfile.ZipFile) -> dict[str, Any] | None:
    """None if the archive is something else, such as a workbook."""
    manifest = json.loads(read_member(archive, MANIFEST)) if MANIFEST in archive.namelist() else None
    return manifest if isinstance(manifest, dict) and manifest.get("format") == FORMAT else None


def _result(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> Result:
    settings = manifest["settings"]
    model = manifest["model"]
    text = read_member(archive, "model.txt").decode()
    grid = _grid(archive, manifest["grid"])
    language = _typed(model["language"], typing.Literal["chalkfit", "stan", "python"])
    stan_data = json.loads(read_member(archive, "data/stan.json")) if language == "stan" else {}
    windows = _typed(manifest.get("windows", {}), Mapping[str, Window])
    result = Result(
        method=_typed(settings["method"], typing.Literal["map", "mcmc", "grid", "exact"]),
        description=_typed(manifest["description"], str),
        level=_typed(settings["level"], float),
        seed=_typed(settings["seed"], int),
        estimates=_typed(manifest["estimates"], Mapping[str, Estimate]),
        checks=_typed(manifest["checks"], Mapping[str, Check]),
        covariance=_typed(manifest["covariance"], Mapping[str, Mapping[str, float]] | None),
        rows=_typed(manifest["rows"], RowCount | None),
        rows_by_response=_typed(manifest["rows_by_response"], Mapping[str, RowCount]),
        notes=_typed(manifest["notes"], tuple[str, ...]),
        draws=_named_arrays(archive, manifest, "draws"),
        sampler_statistics=_named_arrays(archive, manifest, "sampler_statistics"),
        log_evidence=_typed(manifest["log_evidence"], float | None),
        log_evidence_error=_typed(manifest["log_evidence_error"], float | None),
        closed_forms=_typed(manifest["closed_forms"], Mapping[str, str]),
        bound=_bound(archive, manifest, text, windows) if language == "chalkfit" else None,
        make_grid=(lambda: grid) if grid else None,
        selection=_typed(settings, Selection),
        asked=_typed(manifest.get("asked"), Asked | None),
        read=_typed(manifest.get("read", ""), str),
        language=language,
        source_name=_typed(model["name"], str),
        source_text=text,
        stan_data=_typed(stan_data, Mapping[str, Any]),
    )
    if not _is_consistent(result):
        raise ValueError("its model, estimates and draws are not of the same quantities")
    return replace(result, checks=_with_marks(result))


def _with_marks(result: Result) -> Mapping[str, Check]:
    """Release 0.1.0 did not list the Gaussian errors that are off. It named the worst, unless a mode was on a bound."""
    gaussian = result.checks.get("gaussian")
    if not gaussian or gaussian.status == "ok" or gaussian.off_at_mode:
        return result.checks
    worst = [name for name in result.estimates if name == gaussian.figures.get("quantity")]
    on_bound = [name for name, found in result.estimates.items() if found.map is not None and found.map_sd is None]
    return {**result.checks, "gaussian": replace(gaussian, off_at_mode=tuple(worst or on_bound))}


def _is_consistent(result: Result) -> bool:
    names = set(result.estimates)
    if result.draws and set(result.draws) != names:
        return False
    return not result.bound or {quantity.name for quantity in result.bound.quantities} == names


def _bound(archive: zipfile.ZipFile, manifest: dict[str, Any], text: str, windows: Mapping[str, Window]) -> BoundModel:
    try:
        bound = bind(parse_model(text, manifest["model"]["name"]), read_data(archive))
    except ChalkfitError as error:
        raise ValueError(str(error).partition("\n")[0]) from None
    for angle, window in windows.items():
        has_every_level = len(window.starts) == len(bound.layout.positions[angle])
        if not (has_every_level and window.turn > 0 and math.isfinite(sum(window.starts) + window.turn)):
            raise ValueError(f"the window of {angle} does not suit its model")
    if bound.model.mechanisms:
        precision = _typed(manifest["precision"], type(bound.precision))
        if not precision.is_possible:
            raise ValueError("its tolerance is not one that a fit can have")
        bound = bound.solved_with(precision)
    return replace(bound, windows=windows)


def _named_arrays(archive: zipfile.ZipFile, manifest: dict[str, Any], key: str) -> dict[str, Floats]:
    if not (names := _typed(manifest[key], tuple[str, ...])):
        return {}
    return dict(zip(names, read_array(archive, f"{key}.npy", (len(names), None, None)), strict=True))


def _grid(archive: zipfile.ZipFile, names: list[str] | None) -> Grid | None:
    if not names:
        return None
    axes = {name: read_array(archive, f"grid/{n}.npy", (None,)) for n, name in enumerate(names)}
    return Grid(axes, read_array(archive, "grid/density.npy", tuple(map(len, axes.values()))))


def _typed(value: Any, kind: Any) -> Any:
    """JSON as the type that it should have: the file may come from anyone, and its values reach reports.

    Keys that a record does not know are from a later version, and are passed over.
    """
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind is Any or (origin is typing.Literal and value in arguments):
        return value
    if origin is types.UnionType:
        return None if value is None else _typed(value, arguments[0])
    if origin is Mapping and isinstance(value, dict):
        return {key: _typed(item, arguments[1]) for key, item in value.items()}
    if origin is tuple and isinstance(value, list):
        return tuple(_typed(item, arguments[0]) for item in value)
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        return kind(**{f.name: _typed(value[f.name], _hints(kind)[f.name]) for f in fields(kind) if f.name in value})
    if type(value) is kind or (kind is float and type(value) is int):
        return value
    raise ValueError(f"{MANIFEST} holds {value!r:.40} where it does not belong")
