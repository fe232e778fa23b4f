"""Samples that were diluted before they were read.

`factors.py` reads the column of dilutions, and `scale.py` says what a dilution does to the curve's x. `series.py` holds
one sample's dilutions against the curve, and `combining.py` makes one answer of them.
"""
