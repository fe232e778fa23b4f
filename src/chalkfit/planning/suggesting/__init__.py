"""Where to measure.

`slots.py` says what is measured at a place, `places.py` lists the candidates, `losses.py` judges sets of them, and
`exchange.py` searches.
"""
