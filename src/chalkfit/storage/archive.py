"""The container: named members that are JSON, text or arrays of numbers. Nothing in it is ever executed."""

import io
import json
import math
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

FORMAT = "chalkfit fit"
# Raised only when an older reader would misread a file. New keys and members do not need that.
VERSION = 1
MANIFEST = "fit.json"
# Unpacked. A file is read into memory whole, and a small zip can unpack to any size.
MOST_BYTES = 2_000_000_000
# Parsed JSON takes many times its size in memory.
MOST_TEXT_BYTES = 400_000_000
# A fixed time makes the same fit the same bytes.
_TIME = (1980, 1, 1, 0, 0, 0)


def pack(members: Mapping[str, Any]) -> bytes:
    """How a member is encoded follows from the ending of its name."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, value in members.items():
            if name.endswith(".npy"):
                # Draws do not compress.
                with archive.open(zipfile.ZipInfo(name, _TIME), "w") as member:
                    np.save(member, np.ascontiguousarray(value), allow_pickle=False)
            else:
                text = json.dumps(value, allow_nan=False) if name.endswith(".json") else value
                archive.writestr(zipfile.ZipInfo(name, _TIME), text.encode(errors="replace"), zipfile.ZIP_DEFLATED)
    return file.getvalue()


def is_oversized(archive: zipfile.ZipFile) -> bool:
    sizes = [(member.file_size, member.filename.endswith(".npy")) for member in archive.infolist()]
    text = sum(size for size, is_array in sizes if not is_array)
    return text > MOST_TEXT_BYTES or sum(size for size, _ in sizes) > MOST_BYTES


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    # With other kinds of compression, zipfile may unpack far more than the stated size.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is compressed in an unknown way")
    with archive.open(member) as opened:
        return opened.read(member.file_size)


def read_array(archive: zipfile.ZipFile, name: str, shape: tuple[int | None, ...]) -> NDArray[Any]:
    """None in `shape` stands for any length. Unlike numpy.load, this allocates no more than the member holds."""
    content = read_member(archive, name)
    file = io.BytesIO(content)
    np.lib.format.read_magic(file)
    found, is_fortran, dtype = np.lib.format.read_array_header_1_0(file)
    fits = len(found) == len(shape) and all(wanted in (None, size) for wanted, size in zip(shape, found, strict=True))
    holds_numbers = dtype.kind in "biuf"
    is_complete = math.prod(found) * dtype.itemsize == len(content) - file.tell()
    if not (holds_numbers and fits and is_complete):
        raise ValueError(f"{name} is not an array of numbers of the right shape")
    flat = np.frombuffer(content, dtype, offset=file.tell())
    return flat.reshape(found, order="F" if is_fortran else "C").copy()
