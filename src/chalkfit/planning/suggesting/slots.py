"""What is measured at one place, and how many such slots a design has to share out."""

from collections.abc import Sequence
from dataclasses import dataclass

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.errors import OptionError
from chalkfit.planning.ladders import Scalable
from chalkfit.planning.prospect import DesignSize
from chalkfit.simulation.blueprint import Blueprint, renewable_columns
from chalkfit.simulation.completing import differs_only_between


@dataclass(frozen=True)
class Slots:
    rows: Blueprint  # of one slot
    count: int
    columns: Sequence[str]  # which a place sets
    unit: str | None = None  # a column, such as mouse, of which each level is measured at one place only

    def filled(self, places: Floats, times: int, pilot: BoundModel | None) -> Blueprint:
        """So many for each place. Without a `unit`, the measurements come last, and the places take turns in them."""
        if not self.unit:
            return self.rows.repeated(times).crossed_with(Blueprint.of_values(self.rows.model, self._cells(places)))
        each = self.rows.count_of(self.unit) * times
        rows = self.rows.with_new_levels(self.unit, each * len(places), pilot)
        return rows.with_cells(self._cells(places[rows.kinds([self.unit]) // each]))

    def _cells(self, places: Floats) -> dict[str, Floats]:
        return dict(zip(self.columns, places.T, strict=True))


def slots_for(base: Scalable, size: DesignSize, columns: Sequence[str], places: int) -> Slots:
    """Unless `size` says otherwise, they add up to as many rows as the pilot has."""
    fitted = base.brief.knowledge.fitted
    rows = base.rows_at(size._replace(replicates=None))
    if not fitted:
        return Slots(rows, places * (size.replicates or 1), columns)
    if unit := _unit_at_one_place(base, fitted, columns):
        _, in_a_set = base.rows.sets_of_levels(unit)
        levels = fitted.count_of(unit)
        replicates = size.replicates or _times_within(fitted, base.rows_at(DesignSize(levels)))
        count = (size.levels or levels) // in_a_set
        return Slots(base.rows_at(DesignSize(in_a_set, replicates)), max(count, places), columns, unit)
    count = places * size.replicates if size.replicates else _times_within(fitted, base.rows_at(DesignSize()))
    return Slots(rows, max(count, places), columns)


def _times_within(whole: Blueprint, part: Blueprint) -> int:
    return max(round(whole.measurements / part.measurements), 1)


def _unit_at_one_place(base: Scalable, fitted: Blueprint, columns: Sequence[str]) -> str | None:
    """Where each mouse of the pilot had one dose, no mouse of the design gets two."""
    units = sorted(renewable_columns(fitted.model), key=fitted.count_of)
    for unit in units:
        if between := [name for name in columns if differs_only_between(fitted, name, unit)]:
            if len(between) == len(columns) and unit in base.new[:1]:
                return unit
            raise OptionError(
                f"--suggest: each level of {unit} in the pilot has one value of {between[0]}, and that cannot be kept "
                "among the other columns of this design. Compare tables of your own, with --design."
            )
    return None
