"""The verdict and the estimates, which lead a fit's report and are all that a notebook shows."""

import itertools

from chalkfit.binding.quantity import base_name
from chalkfit.display import wording
from chalkfit.display.hidden import shown_names, where_hidden_values_are
from chalkfit.report.document import Folded, Notice, Part, Rows, fragment
from chalkfit.results import Result

# More levels than this are folded away, so that the other quantities stay in sight.
_MOST_LEVELS_SHOWN = 8
# A notebook stores what it shows in its own file.
_MOST_LEVELS_IN_A_NOTEBOOK = 300


def result_html(result: Result) -> str:
    """A fit's verdict and estimates, as Jupyter shows them.

    Args:
        result: A fit, from `chalkfit.fit`, `fit_function` or `load`.

    Returns:
        A fragment of HTML. It has no figures, so it is quick to make.
    """
    return fragment([*verdict(result), *estimates(result, _MOST_LEVELS_IN_A_NOTEBOOK)])


def verdict(result: Result) -> list[Part]:
    """With the checks that it rests on."""
    notices = [check_notice(result, name) for name in result.objections]
    return [Notice(result.status, result.verdict, is_verdict=True), *notices]


def check_notice(result: Result, name: str) -> Notice:
    check = result.checks[name]
    return Notice(check.status, check.message, name.replace("_", " "), lines=check.lines)


def estimates(result: Result, most_levels: int | None = None) -> list[Part]:
    """A parameter with many levels is folded away."""
    if not wording.has_estimates(result):
        return ["There are no estimates.", *(f"Note: {note}" for note in result.notes)]
    shown: list[str] = []
    folded: list[str] = []
    parts: list[Part] = []
    for base, group in itertools.groupby(shown_names(result), key=base_name):
        names = list(group)
        if len(names) <= _MOST_LEVELS_SHOWN:
            shown += names
        else:
            kept = names[:most_levels]
            folded += kept
            count = f"{len(kept):,} of the {len(names):,}" if len(kept) < len(names) else f"{len(names):,}"
            parts.append(Folded(f"{count} levels of {base}", [_table(result, kept)]))
    if shown:
        parts.insert(0, _table(result, shown))
    parts += wording.table_footnotes([wording.estimate_cells(result, name) for name in shown + folded])
    with_forms = [name for name in shown_names(result) if name in result.closed_forms][:_MOST_LEVELS_SHOWN]
    parts += [f"Posterior: {name} ~ {result.closed_forms[name]}" for name in with_forms]
    parts += where_hidden_values_are(result, "in estimates.csv, draws.csv and the saved fit")
    parts += wording.goodness_sentences(result)
    return [
        *parts,
        " ".join([*wording.provenance(result), result.read]).strip(),
        *(f"Note: {note}" for note in result.notes),
    ]


def _table(result: Result, names: list[str]) -> Rows:
    return Rows(wording.estimate_headers(result), [wording.estimate_cells(result, name) for name in names])
