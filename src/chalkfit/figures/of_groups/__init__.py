"""The figures of many fits: sheets of curves, maps of plates, and an estimate in each group.

`sketches.py` binds each group again to compute its curve. A sheet is one pair of axes in inches (`board.py`), whose
ticks are read off real axes (`rulers.py`).
"""
