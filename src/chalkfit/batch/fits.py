"""The outcome of fitting each group."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.batch.constants import Constant
from chalkfit.batch.origin import RunOrigin
from chalkfit.binding.quantity import base_name
from chalkfit.checks import Check, Status, standing
from chalkfit.checks.standing import has_no_signal
from chalkfit.errors import counted, listing
from chalkfit.results import Estimate, Result, RowCount
from chalkfit.results.frames import frame_of
from chalkfit.tables import csv_bytes, csv_text
from chalkfit.version import __version__

FILES = ("groups.csv", "estimates.csv", "results.json")
_SUMMARIES = [field.name for field in fields(Estimate) if field.name not in ("unit", "is_derived")]

Flag = Literal["no fit", "fail", "warn", "no signal", "ok"]
WORST_FIRST: tuple[Flag, ...] = ("no fit", "fail", "warn", "no signal", "ok")


@dataclass(frozen=True, slots=True, repr=False)
class GroupFit:
    """One group's numbers and checks, without draws. It keeps them as text, which is a tenth of the size."""

    levels: tuple[str, ...]
    text: str  # JSON
    aside: str = "{}"  # likewise: what displays need, and a fit's JSON lacks

    def to_dict(self) -> dict[str, Any]:
        """As `Fit.to_dict`. A group that could not be fitted has `error`, and no estimates."""
        return json.loads(self.text)

    @property
    def status(self) -> Status:
        return self.to_dict()["status"]

    @property
    def verdict(self) -> str:
        return self.to_dict()["verdict"]

    @property
    def error(self) -> str | None:
        """Why the group could not be fitted."""
        return self.to_dict().get("error")

    @property
    def objections(self) -> dict[str, Check]:
        """The checks to read before the estimates, failures first."""
        found = self.to_dict()
        return standing.objections(_checks(found), found["method"])

    @property
    def concerns(self) -> list[str]:
        """The checks that object to the estimates, and give the group its status."""
        status = self.status
        return [name for name, check in self.objections.items() if check.status == status]

    @property
    def is_blank(self) -> bool:
        """Whether it has no signal, and nothing else is wrong."""
        return [check.status == "warn" and has_no_signal(check) for check in self.objections.values()] == [True]

    @property
    def flag(self) -> Flag:
        """Its status, with those that have no fit or no signal told apart."""
        if self.error is not None:
            return "no fit"
        return "no signal" if self.is_blank else self.status

    @property
    def draws_for_a_curve(self) -> dict[str, Floats]:
        """If it has no mode: a few draws of each parameter, as one chain."""
        return {name: np.array([values], float) for name, values in json.loads(self.aside).get("draws", {}).items()}

    @property
    def estimates(self) -> Mapping[str, Estimate]:
        return result.estimates if (result := self.result()) else {}

    @property
    def checks(self) -> Mapping[str, Check]:
        return result.checks if (result := self.result()) else {}

    def result(self) -> Result | None:
        """The numbers as a fit without draws. None if the group could not be fitted."""
        found = self.to_dict()
        if "error" in found:
            return None
        by_response = found["rows"].pop("likelihoods", {})
        checks = _checks(found)
        for name, quantities in json.loads(self.aside).get("split", {}).items():
            checks[name] = replace(checks[name], split=tuple(quantities))
        return Result(
            **{key: found[key] for key in ("method", "description", "level", "seed", "covariance", "log_evidence")},
            estimates={name: Estimate(**values) for name, values in found["estimates"].items()},
            checks=checks,
            rows=RowCount(**found["rows"]),
            rows_by_response={name: RowCount(**count) for name, count in by_response.items()},
            notes=tuple(found["notes"]),
        )

    def __repr__(self) -> str:
        return f"<GroupFit {', '.join(self.levels)}: {self.verdict}>"


def _checks(document: Mapping[str, Any]) -> dict[str, Check]:
    return {name: Check.from_dict(check) for name, check in document["checks"].items()}


def _unmeasured(document: Mapping[str, Any]) -> set[str]:
    """The quantities of which the data say nothing."""
    return {name for check in _checks(document).values() for name in check.not_measured}


def _goodness_columns(of_groups: list[dict[str, Any]]) -> dict[str, list[Any]]:
    """From each group's R² and χ² by response. A header names its response only if there are several."""
    responses = dict.fromkeys(response for found in of_groups for response in found)
    columns = {}
    for response in responses:
        for key in ("r_squared", "chi_squared_per_dof"):
            values = [found.get(response, {}).get(key) for found in of_groups]
            if set(values) != {None}:
                columns[f"{response} {key}" if len(responses) > 1 else key] = values
    return columns


def error_text(message: str) -> str:
    """The JSON of a group that could not be fitted."""
    absent = dict.fromkeys(("method", "rows", "covariance", "log_evidence"))
    verdict = "This group could not be fitted."
    return json.dumps({"status": "fail", "verdict": verdict, "error": message, **absent, "estimates": {}, "checks": {}})


@dataclass(frozen=True, repr=False, eq=False)
class FitsResult(Mapping[str, GroupFit]):
    """Maps each group's name to its fit, in the order of the file."""

    by: tuple[str, ...]
    groups: Mapping[str, GroupFit]
    level: float
    unassigned: int  # rows that belong to no group
    notes: tuple[str, ...]
    origin: RunOrigin

    def __getitem__(self, name: str) -> GroupFit:
        return self.groups[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.groups)

    def __len__(self) -> int:
        return len(self.groups)

    @cached_property
    def flags(self) -> dict[str, Flag]:
        """Each group's verdict in a word or two."""
        return {name: group.flag for name, group in self.items()}

    @cached_property
    def constants(self) -> dict[str, dict[str, Constant]]:
        """For each group, by header, its values in the columns that do not vary within any group."""
        columns = self.origin.constants
        return {name: {header: values[n] for header, values in columns.items()} for n, name in enumerate(self)}

    @property
    def counts(self) -> dict[str, int]:
        """How many groups have each status; under "error", those of the failed that have no numbers at all."""
        documents = (group.to_dict() for group in self.values())
        found = Counter("error" if "error" in document else document["status"] for document in documents)
        return {kind: found[kind] for kind in ("ok", "warn", "fail", "error")}

    @property
    def status(self) -> Status:
        """The worst of the groups."""
        counts = self.counts
        if counts["fail"] or counts["error"]:
            return "fail"
        return "warn" if counts["warn"] else "ok"

    @property
    def verdict(self) -> str:
        counts = self.counts
        blank = sum(group.is_blank for group in self.values())
        parts = {
            "can be trusted": counts["ok"],
            "showed no signal": blank,
            "gave a warning to read before quoting": counts["warn"] - blank,
            "failed a check and must not be trusted": counts["fail"],
            "could not be fitted": counts["error"],
        }
        if parts["can be trusted"] == len(self) > 1:
            every = "both" if len(self) == 2 else f"all {len(self):,}"
            return f"The estimates of {every} groups can be trusted."
        told = listing(f"{count:,} {words}" for words, count in parts.items() if count)
        return f"Of {counted(len(self), 'group')}, {told}."

    def shared_quantities(self) -> list[str]:
        """Those that at least half of the fitted groups have. Levels such as a[well] may differ from group to group."""
        seen = Counter(name for group in self.values() for name in group.to_dict()["estimates"])
        fitted = len(self) - self.counts["error"]
        hidden = self.hidden_names()
        return [name for name, count in seen.items() if 2 * count >= fitted and base_name(name) not in hidden]

    def hidden_names(self) -> list[str]:
        """Of the quantities that have a value for each row."""
        return next((names for group in self.values() if (names := group.to_dict().get("per_row"))), [])

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {**self._overview(), "groups": {name: group.to_dict() for name, group in self.items()}}

    def to_columns(self) -> dict[str, list[Any]]:
        """One row for each group, as `pandas.DataFrame` and `polars.DataFrame` take it."""
        names = self.shared_quantities()
        wanted = ("map", "map_sd", "mean", "sd", "median", "lower", "upper", "lower_limit", "upper_limit")
        columns: dict[str, list[Any]] = {"status": [], "problems": [], "rows": []}
        numbers: dict[tuple[str, str], list[float | None]] = {(name, key): [] for name in names for key in wanted}
        goodness = []
        for group in self.values():
            found = group.to_dict()
            goodness.append(found.get("goodness_of_fit", {}))
            flagged = [f"{name}: {check.message}" for name, check in group.objections.items()]
            columns["status"].append(found["status"])
            problems = found.get("error", " ".join(flagged))
            columns["problems"].append(" ".join(problems.split()))
            columns["rows"].append(found["rows"] and found["rows"]["used"])
            # The prior's mean in a dead well would pass into any average over the column.
            unmeasured = _unmeasured(found)
            for (name, key), values in numbers.items():
                values.append(None if name in unmeasured else found["estimates"].get(name, {}).get(key))
        columns |= {f"{name} {key}": values for (name, key), values in numbers.items() if set(values) != {None}}
        return self._labelled(list(self), columns | _goodness_columns(goodness))

    def to_frame(self, library: Literal["pandas", "polars"] = "pandas") -> Any:
        """The table of `groups.csv` as a data frame.

        Args:
            library: "pandas" or "polars".

        Returns:
            A row for each group: its name, the columns that are constant within each group, its
            status and its estimates.

        Raises:
            OptionError: The library is unknown or not installed.
        """
        return frame_of(self.to_columns(), library)

    def files(self) -> dict[str, bytes]:
        """The tables that `--out` writes. The JSON is joined from the groups' text, to stay as small as they are."""
        groups = ",\n".join(f"{json.dumps(name)}: {group.text}" for name, group in self.items())
        overview = json.dumps(self._overview()).removesuffix("}")
        document = f'{overview}, "groups": {{\n{groups}\n}}}}\n'
        tables = (csv_bytes(csv_text(columns())) for columns in (self.to_columns, self._long_columns))
        return dict(zip(FILES, (*tables, document.encode()), strict=True))

    def _overview(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "verdict": self.verdict,
            "by": list(self.by),
            "counts": self.counts,
            "rows_without_a_group": self.unassigned,
            "constants": self.constants if self.origin.constants else {},
            "notes": list(self.notes),
            "version": __version__,
        }

    def _long_columns(self) -> dict[str, list[Any]]:
        """One row for each group and quantity. A group without estimates has one row, for its status."""
        columns: dict[str, list[Any]] = {key: [] for key in ("status", "quantity", "unit", *_SUMMARIES, "is_measured")}
        groups = []
        for group_name, group in self.items():
            found = group.to_dict()
            unmeasured = _unmeasured(found)
            for name, estimate in (found["estimates"] or {None: {}}).items():
                groups.append(group_name)
                row = {"status": found["status"], "quantity": name, **estimate}
                row["is_measured"] = name and name not in unmeasured
                for key, values in columns.items():
                    values.append(row.get(key))
        return self._labelled(groups, columns)

    def _labelled(self, groups: list[str], columns: dict[str, list[Any]]) -> dict[str, list[Any]]:
        """The columns, after those that name and describe each row's group."""
        labels: dict[str, list[Any]] = {}

        def add(header: str, kind: str, values: list[Any]) -> None:
            while header in columns or header in labels:
                header += f" ({kind})"
            labels[header] = values

        for n, header in enumerate(self.by):
            add(header, "group", [self[name].levels[n] for name in groups])
        for header in self.origin.constants:
            add(header, "data", [self.constants[name][header] for name in groups])
        return labels | columns


def worst_groups(fits: FitsResult, count: int) -> list[str]:
    """So many, in the order of the file. Flagged ones are chosen first, and blanks last among those."""
    chosen = set(sorted(fits, key=lambda name: WORST_FIRST.index(fits.flags[name]))[:count])
    return [name for name in fits if name in chosen]
