"""A check is data: every display renders the same status and sentence."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal["ok", "warn", "fail"]


@dataclass(frozen=True)
class Check:
    status: Status  # "fail" means that the numbers are not what they claim to be
    message: str  # what was found and, unless all is well, the next step
    figures: Mapping[str, Any] = field(default_factory=dict)  # plain JSON values
    # For quantities that have a limit rather than an error bar: "<" or ">".
    one_sided: Mapping[str, str] = field(default_factory=dict)
    # Quantities whose mean and sd would average over separate modes.
    split: tuple[str, ...] = ()


def worst_status(checks: Mapping[str, Check]) -> Status:
    statuses = {check.status for check in checks.values()}
    if "fail" in statuses:
        return "fail"
    return "warn" if "warn" in statuses else "ok"
