"""The figure of a fit. `fitted.py` takes the steps in order.

1. `arranging.py` chooses x and the groups that each have a curve. `composing.py` then gives out the colours and the
   panels, from the user's `choices.py` and from what `contrast.py` finds that the model is about.
2. `page.py` lays out the axes.
3. One painter draws a `scene.py` on them: `curves.py`, `levels.py`, `single_rows.py`, `predictive_ecdf.py` or
   `survival.py`. `measured.py` draws the data for the first three.
"""
