"""Where to measure: `places.py` lists the candidates, `losses.py` judges sets of them, and `exchange.py` searches."""
