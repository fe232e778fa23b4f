"""Formats that are not read: what they are called, and how to get a table out of them."""

import re
from pathlib import PureWindowsPath
from typing import NamedTuple

from chalkfit.errors import DataError

_EXPORT = "Open it in the program that wrote it, and export the data as CSV, as text or as an Excel workbook."
_AS_PZFX = "Open it in Prism and save a copy as .pzfx, or export the data table as CSV."
_AS_WORKBOOK = "Open it in a spreadsheet, and save it as .xlsx or CSV."
_IN_PYTHON = "Read it into a data frame in Python and pass that, or write it as CSV."
_UNPACK = "Unpack it, and give the table that it holds."
_NO_TABLE = "Give the file that the numbers came from, as CSV or as a workbook."


class _Foreign(NamedTuple):
    name: str
    remedy: str
    opening: bytes | None = None  # a pattern for its first bytes
    endings: str = ""  # by which it is known once it has proved unreadable


_FOREIGN = (
    _Foreign("a Prism project in the binary format", _AS_PZFX, b"PCFFGRA", "pzf"),
    _Foreign("a project of Prism 10 or later", _AS_PZFX, endings="prism"),
    _Foreign("an Origin project", _EXPORT, b"CPYU?A ", "opj opju ogw ogwu"),
    _Foreign("a binary Excel workbook", _AS_WORKBOOK, endings="xlsb"),
    _Foreign("a document of Apple's Numbers", _AS_WORKBOOK, endings="numbers"),
    _Foreign("a web page", _AS_WORKBOOK, rb"(?i)\s*<(!doctype html|html|table)"),
    _Foreign("a workbook in Excel's old XML format", _AS_WORKBOOK, rb"(?s)\s*<\?xml.{0,400}<Workbook"),
    _Foreign("XML", _EXPORT, rb"\s*<\?xml"),
    _Foreign("a JCAMP-DX spectrum", _EXPORT, rb"(?s)##TITLE=.{0,400}##JCAMP"),
    _Foreign("an HDF5 file", _IN_PYTHON, b"\x89HDF"),
    _Foreign("a MATLAB file", "In MATLAB, write the table as CSV with writetable.", b"MATLAB [0-9.]+ MAT", "mat"),
    _Foreign("a Parquet file", _IN_PYTHON, b"PAR1\x15", "parquet"),
    _Foreign("a NumPy file", _IN_PYTHON, b"\x93NUMPY", "npy npz"),
    _Foreign("a file of R", "In R, write the table with write.csv.", endings="rds rda rdata"),
    _Foreign("an SPSS file", _EXPORT, rb"\$FL[23]@", "sav"),
    _Foreign("an SQLite database", _IN_PYTHON, b"SQLite format 3"),
    _Foreign("a TDMS file of LabVIEW", _EXPORT, b"TDSm", "tdms"),
    _Foreign("an Axon binary file", _EXPORT, b"ABF[2 ]\0?[\0-\x1f]", "abf"),
    _Foreign("a flow cytometry file (FCS)", _EXPORT, rb"FCS\d\.\d {4}", "fcs"),
    _Foreign("a plate reader's own file", _EXPORT, endings="xpt pda sda skax wsp ruc"),
    _Foreign("a qPCR machine's own file", _EXPORT, endings="eds pcrd zpcr lc96p ixo rex rdml"),
    _Foreign("a spectrometer's own file", _EXPORT, endings="spc spa sp jws dsw bsw procspec spe wdf"),
    _Foreign("an oscilloscope's own file", _EXPORT, endings="wfm isf trc psdata"),
    _Foreign("a potentiostat's own file", _EXPORT, endings="mpr nox"),
    _Foreign("a PDF", _NO_TABLE, b"%PDF-"),
    _Foreign("a document", _NO_TABLE, rb"\{\\rtf", "doc docx odt pptx"),
    _Foreign("a picture", _NO_TABLE, rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*|GIF8[79]a"),
    _Foreign("a compressed file", _UNPACK, b"\x1f\x8b|BZh[1-9]1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a"),
    _Foreign("a saved fit", "Give the data that it was fitted to.", endings="chalkfit"),
)
_OPENING_BYTES = 1_000


def refuse_by_content(content: bytes, source: str) -> None:
    opening = content[:_OPENING_BYTES].removeprefix(b"\xef\xbb\xbf")
    for foreign in _FOREIGN:
        if foreign.opening and re.match(foreign.opening, opening):
            # R compresses its files, and they are better known by their ending.
            raise refusal_by_ending(source) or _refusal(source, foreign)


def refusal_by_ending(source: str) -> DataError | None:
    """For a file that could not be read."""
    ending = PureWindowsPath(source).suffix.lower().removeprefix(".")
    return next((_refusal(source, foreign) for foreign in _FOREIGN if ending in foreign.endings.split()), None)


def _refusal(source: str, foreign: _Foreign) -> DataError:
    return DataError(f"{source} is {foreign.name}, which chalkfit cannot read as data. {foreign.remedy}")
