"""Which checks count towards a fit's status, and which of those its user must read. Every display asks here."""

from collections.abc import Mapping

from chalkfit.checks.check import Check


def is_counted(name: str, method: str) -> bool:
    """Beside a full posterior, a poor Gaussian spoils no estimate: only its own column, where it is marked."""
    return name != "gaussian" or method == "map"


def counted_checks(checks: Mapping[str, Check], method: str) -> dict[str, Check]:
    return {name: check for name, check in checks.items() if is_counted(name, method)}


def has_no_signal(check: Check) -> bool:
    """Whether it found every curve flat. On a plate that is a result of its own, which is counted apart."""
    return bool(check.figures.get("no_signal"))


def objections(checks: Mapping[str, Check], method: str) -> dict[str, Check]:
    """The checks to read before the estimates, failures first. A cause stands for the warnings that follow from it."""
    counted = counted_checks(checks, method)
    flagged = [(name, check) for name, check in counted.items() if check.status != "ok" and not check.follows_from]
    return dict(sorted(flagged, key=lambda item: (item[1].status != "fail", not _has_conflict(item[1]))))


def _has_conflict(check: Check) -> bool:
    """A prior on the wrong scale holds the curve away from the data, which sets off most other warnings."""
    return bool(check.figures.get("data_want"))
