"""What another experiment would teach.

The Fisher information screens thousands of possible truths (`screen.py`). It only guides: simulated outcomes are fitted
in full (`refit.py`), and these refits correct the screen, for widths in `widths.py` and for goals in `chances.py`.
`prospect.py` holds both for one design, and `ladders.py` makes the sizes of a design, among which `sizes.py` searches.
`suggesting/` chooses where to measure. `questions.py` has the three things that users ask. **Start reading there.**

Choices, and their reasons:

- Every design is refitted, and the Fisher information only guides. No cheap test tells when a Gaussian would mislead.
  Sixteen refits do.
- A refit is a whole fit of the pilot's rows and the new ones, with its checks. It is what the user will run.
  Reweighting the pilot's draws fails for any design that teaches much.
- Chances come from a regression of the refits on the screen and the size. Sizes then share their refits, and a poor
  screen costs only precision.
- Suggested places have the least mean log of the posterior's volume, or of the named errors. A mean of logs does not
  depend on units, and no one true value can dominate it.
"""
