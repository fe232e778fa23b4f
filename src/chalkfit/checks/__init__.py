"""Judgement: whether to trust what inference computed. `table.py` lists the checks."""

from chalkfit.checks.check import Check, Status, failures_in, worst_status
from chalkfit.checks.table import run_general_checks, run_model_checks

__all__ = ["Check", "Status", "failures_in", "run_general_checks", "run_model_checks", "worst_status"]
