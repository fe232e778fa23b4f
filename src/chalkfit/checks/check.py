"""A check is data: every display renders the same status and sentence."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal["ok", "warn", "fail"]

# The fields that a fit's JSON has beside the figures, where they are set. The estimates show the others.
_MARKS_IN_JSON = ("follows_from", "not_measured", "off_at_mode")


@dataclass(frozen=True)
class Check:
    status: Status  # "fail" means that the numbers are not what they claim to be
    message: str  # what was found and, unless all is well, the next step
    figures: Mapping[str, Any] = field(default_factory=dict)  # plain JSON values
    # For quantities that have a limit rather than an error bar: "<" or ">".
    one_sided: Mapping[str, str] = field(default_factory=dict)
    # Quantities whose mean and sd would average over separate modes.
    split: tuple[str, ...] = ()
    # Quantities whose Gaussian error at the mode misleads.
    off_at_mode: tuple[str, ...] = ()
    # Quantities whose estimates mean nothing, as the growth rate of a blank well.
    not_measured: tuple[str, ...] = ()
    # By the name of another check, the quantities about which that check could only say the same again.
    explains: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # The check that tells the cause of this warning, so that it need not be read as well.
    follows_from: str | None = None

    @property
    def lines(self) -> list[str]:
        """Model text that would remedy what was found."""
        return list(self.figures.get("lines", ()))

    def to_dict(self) -> dict[str, Any]:
        """As in a fit's JSON."""
        marks = {key: getattr(self, key) for key in _MARKS_IN_JSON if getattr(self, key)}
        return {"status": self.status, "message": self.message, **marks, **self.figures}

    @classmethod
    def from_dict(cls, found: Mapping[str, Any]) -> "Check":
        figures = dict(found)
        status, message = figures.pop("status"), figures.pop("message")
        marks = {key: figures.pop(key) for key in _MARKS_IN_JSON if key in figures}
        typed: dict[str, Any] = {key: tuple(mark) if isinstance(mark, list) else mark for key, mark in marks.items()}
        return cls(status, message, figures, **typed)


def worst_status(checks: Mapping[str, Check]) -> Status:
    statuses = {check.status for check in checks.values()}
    if "fail" in statuses:
        return "fail"
    return "warn" if "warn" in statuses else "ok"


def failures_in(checks: Mapping[str, Check]) -> str:
    """The name and message of each that failed, or nothing."""
    return " ".join(f"{name}: {check.message}" for name, check in checks.items() if check.status == "fail")
