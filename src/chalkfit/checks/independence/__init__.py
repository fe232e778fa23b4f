"""Whether the rows are as independent of each other as the model says.

| File | Job |
|---|---|
| `verdict.py` | The check, from the tests to the message. **Start reading here.** |
| `subjects.py` | What the model takes to be independent, with its residuals and the ways in which a fit can move them |
| `arrangement.py` | The ways to order rows, and to sort them into levels |
| `leftover.py` | The two tests: whether neighbours are alike, and whether the rows of a level are |
| `patterns.py` | Each test on each arrangement |
| `artefacts.py` | Patterns that come from how the table was made, and are no dependence |
| `diagnosis.py` | Which cause accounts best for the patterns, and how large it is |
| `widening.py` | What that does to the error bars |
| `telling.py`, `remedies.py`, `edits.py` | The words, and the lines to add |
"""

from chalkfit.checks.independence.verdict import check_independence

__all__ = ["check_independence"]
