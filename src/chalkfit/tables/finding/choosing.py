"""Which of a file's tables to read: the one with the model's columns or, without a model, the one with most numbers."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PureWindowsPath

from chalkfit.errors import DataError, counted, listing
from chalkfit.tables.finding.candidates import Candidate
from chalkfit.tables.finding.wanted import Wanted
from chalkfit.tables.headings import place_named
from chalkfit.tables.spelling import quoted
from chalkfit.tables.table import FoundTable, Table

MOST_CHOICES = 12
# With fewer rows, a block is taken for settings or results where it competes with a larger one.
_FEWEST_ROWS = 3


class SeveralTablesError(DataError):
    """A file has more than one table with the wanted names."""

    def __init__(self, problem: str, choices: Sequence[FoundTable], spell: Callable[[FoundTable], str]) -> None:
        """`spell` gives what picks one of them."""
        lines = []
        for choice in choices[:MOST_CHOICES]:
            title = f"{quoted(choice.title)}, " if choice.title else ""
            lines.append(f"{spell(choice)}    {title}{counted(choice.rows, 'row')}")
        lines += [f"and {len(choices) - MOST_CHOICES:,} more"] if len(choices) > MOST_CHOICES else []
        super().__init__("\n    ".join([f"{problem} Choose one:", *lines]))
        self.problem, self.choices = problem, choices


def choose(source: str, candidates: Sequence[Candidate], wanted: Wanted) -> Candidate:
    """Raises DataError if several have the wanted names."""
    held = {candidate: wanted.held_by(candidate.headings) for candidate in candidates}
    most = max(map(wanted.worth, held.values()))
    best = _without_doubles([candidate for candidate in candidates if wanted.worth(held[candidate]) == most])
    best = [candidate for candidate in best if candidate.rows] or best
    best = [candidate for candidate in best if candidate.numbers] or best
    # A setting may be named like a column, but it has no whole header in common with a table.
    headers = {candidate.headings.names for candidate in best if not candidate.is_among_settings}
    best = [candidate for candidate in best if candidate.headings.names in headers] or best
    if wanted.is_by_place:  # Every block has a second column.
        best = [candidate for candidate in best if not candidate.is_all_pairs] or best
        best = [candidate for candidate in best if candidate.rows >= _FEWEST_ROWS] or best
    largest = max(best, key=lambda candidate: (candidate.numbers, candidate.rows * len(candidate.headings)))
    # Where each has other names, none has them all, and the error on the first that is lacking says more.
    rivals = [candidate for candidate in best if held[candidate] == held[largest] and candidate.rows]
    if any(most) and len(rivals) > 1:
        raise _several(source, rivals, held[largest])
    return largest


def read_chosen(source: str, chosen: Candidate, candidates: Sequence[Candidate]) -> Table:
    """Its table, which says where it is from and what else the file holds."""
    table = chosen.build()
    others = [other for other in _without_doubles(candidates) if other is not chosen and not _overlap(other, chosen)]
    listed = [chosen, *(other for other in others if _is_worth_listing(other))]
    sheets = list(dict.fromkeys(candidate.sheet for candidate in candidates))
    listed.sort(key=lambda one: (sheets.index(one.sheet), _top(one)))
    # The account goes into reports, which are for sending, so it leaves out the folders.
    parts = [PureWindowsPath(source).name or source]
    parts += [] if chosen.sheet is None else [f"sheet {quoted(chosen.sheet)}"]
    parts += filter(None, [str(chosen.area or ""), chosen.form])
    parts += [f"one of {len(listed):,} tables"] if len(listed) > 1 else []
    table = replace(table, found=tuple(_listed(one, one is chosen) for one in listed))
    return table.with_account(f"Read {', '.join(parts)}.").with_notes(_on_rows_below(chosen, others))


def option_for(found: FoundTable, by_place: bool = False) -> str:
    """What picks this table. Places count from the left of a range, so for them it must start where the file does."""
    options = [] if found.sheet is None else [f"--sheet {quoted(found.sheet)}"]
    area = "A" + found.area.lstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZ") if by_place else found.area
    return " ".join([*options, f"--range {area}"] if found.area else options)


def _without_doubles(candidates: Sequence[Candidate]) -> list[Candidate]:
    """A grid can also be read as a table whose headers are numbers."""
    plates = [candidate for candidate in candidates if candidate.is_plate]
    return [one for one in candidates if one.is_plate or not any(_is_grid_of(one, plate) for plate in plates)]


def _is_grid_of(candidate: Candidate, plate: Candidate) -> bool:
    assert candidate.area
    areas = (heading.area for heading in plate.headings if heading.area)
    return candidate.sheet == plate.sheet and any(map(candidate.area.overlaps, areas))


def _overlap(one: Candidate, other: Candidate) -> bool:
    if one.is_plate == other.is_plate:
        return False
    return _is_grid_of(other, one) if one.is_plate else _is_grid_of(one, other)


def _is_worth_listing(candidate: Candidate) -> bool:
    is_whole_sheet = candidate.area is None
    is_table = 2 * candidate.numbers >= candidate.rows > 1 and not candidate.is_among_settings
    has_header = any(heading.own for heading in candidate.headings)
    return is_whole_sheet or candidate.is_plate or bool(is_table and (has_header or not candidate.is_all_pairs))


def _top(candidate: Candidate) -> int:
    return candidate.area.top if candidate.area else 0


def _listed(candidate: Candidate, is_read: bool = False) -> FoundTable:
    area = str(candidate.area or "")
    return FoundTable(candidate.sheet, area, candidate.title, candidate.headings.names, candidate.rows, is_read)


def _on_rows_below(chosen: Candidate, others: Sequence[Candidate]) -> list[str]:
    """Numbers under no header of their own might have been meant as a part of the table."""
    if chosen.area is None or chosen.is_plate:
        return []
    below = [one for one in others if one.sheet == chosen.sheet and _top(one) > chosen.area.bottom and one.numbers]
    nearest = min(below, key=_top, default=None)
    if nearest is None or nearest.is_plate or len(nearest.headings) > len(chosen.headings):
        return []
    if nearest.title or any(heading.own for heading in nearest.headings):
        return []
    return [f"The numbers in {nearest.area} are not read, since they seem to be settings or summaries."]


def _several(source: str, candidates: Sequence[Candidate], names: Sequence[str]) -> SeveralTablesError:
    sheets = Counter(candidate.sheet for candidate in candidates)
    choices = [_listed(candidate) for candidate in candidates]
    # A sheet with one such table needs no range.
    choices = [one._replace(area="") if one.sheet is not None and sheets[one.sheet] == 1 else one for one in choices]
    problem = f"{source} has {len(choices)} tables with {listing(map(quoted, names))}."
    return SeveralTablesError(problem, choices, partial(option_for, by_place=any(map(place_named, names))))
