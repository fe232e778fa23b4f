"""What another experiment would teach.

The Fisher information screens thousands of possible truths (`screen.py`). It only guides: simulated outcomes are fitted
in full (`refit.py`), and these refits correct the screen, for widths in `widths.py` and for goals in `chances.py`.
`prospect.py` holds both for one design, and `ladders.py` makes the sizes of a design, among which `sizes.py` searches.
`suggesting/` chooses where to measure. `questions.py` has the three things that users ask. **Start reading there.**
"""
