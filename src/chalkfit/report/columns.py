"""What a `data` line reads, in words."""

from chalkfit.errors import listing
from chalkfit.language import DataColumn
from chalkfit.language.columns import TIME_SYMBOLS

_UNITS = {symbol: word for word, symbol in TIME_SYMBOLS.items()}


def in_words(column: DataColumn, marks: tuple[str, str] = ("“", "”")) -> str:
    """Empty for a column that goes by its own header. `marks` stand around each header."""

    def marked(header: str) -> str:
        return marks[0] + header + marks[1]

    unit = f" in {_UNITS[column.timing.unit]}" if column.timing else ""
    if column.stack:
        return f"the columns {listing(' to '.join(map(marked, item)) for item in column.stack)}{unit}"
    if column.labels_of:
        return f"the header over each {column.labels_of}{unit}"
    return marked(column.read_header) + unit if unit or column.header != column.name else ""
