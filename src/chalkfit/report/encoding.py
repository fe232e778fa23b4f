"""Results, tables and figures as the files of a folder."""

import json
from collections.abc import Mapping
from typing import Any

from chalkfit.tables import csv_bytes


def result_files(
    results: Any, tables: Mapping[str, str], figures: Mapping[str, Mapping[str, bytes]]
) -> dict[str, bytes]:
    """By their paths in the folder. `tables` are CSV texts by their files' names, and each figure has its formats."""
    as_json = json.dumps(results, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
    return {
        "results.json": as_json.encode(errors="replace"),
        **{name: csv_bytes(text) for name, text in tables.items()},
        **{f"figures/{name}.{kind}": file for name, formats in figures.items() for kind, file in formats.items()},
    }
