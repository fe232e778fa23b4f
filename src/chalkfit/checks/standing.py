"""Which checks count towards a fit's status, and which of those its user must read. Every display asks here."""

from collections.abc import Mapping

from chalkfit.checks.check import Check


def is_counted(name: str, method: str) -> bool:
    """Beside a full posterior, a poor Gaussian spoils no estimate: only its own column, where it is marked."""
    return name != "gaussian" or method == "map"


def counted_checks(checks: Mapping[str, Check], method: str) -> dict[str, Check]:
    return {name: check for name, check in checks.items() if is_counted(name, method)}


def objections(checks: Mapping[str, Check], method: str) -> dict[str, Check]:
    """The checks to read before the estimates, failures first."""
    flagged = [(name, check) for name, check in counted_checks(checks, method).items() if check.status != "ok"]
    return dict(sorted(flagged, key=lambda item: item[1].status != "fail"))
