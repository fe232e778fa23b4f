"""The templates at their defaults, on simulated tables: what each takes from its table, and how its draft fits.

Usage: python benchmarks/templates.py [PART OF A CASE'S NAME]
"""

import sys
import time
from pathlib import Path

import chalkfit

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from lab_tables import CASES

SEEDS = 20


def main(wanted: str) -> None:
    print(f"| Table | Right columns, of {SEEDS} | Processor time of a fit (s) | Status | Checks that did not pass |")
    print("|---|---|---|---|---|")
    for name, case in CASES.items():
        if wanted not in name:
            continue
        drafts = [chalkfit.new(case.template, case.table(seed)) for seed in range(SEEDS)]
        right = sum(",".join(draft.columns.values()) == case.expected for draft in drafts)
        began = time.process_time()
        fit = chalkfit.fit(drafts[0].text, case.table(0))
        seconds = time.process_time() - began
        doubts = [check for check, found in fit.checks.items() if found.status != "ok" and check != "gaussian"]
        print(f"| {name} | {right} | {seconds:.1f} | {fit.status} | {', '.join(doubts)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "")
