"""A population of walkers, led from the prior to the posterior. It needs no gradient, and no peak to start from.

    survey.py      chooses where the walkers start, and sends larger populations while they keep finding new modes
    tempering.py   turns the data on by degrees, and resamples the walkers at each stage
    trail.py       climbs from where the walkers were early on, to the modes that they have lost since
    sampler.py     walks on at the posterior itself until the walkers have forgotten how they got there (memory.py)

These are built on halves.py, which steps all the walkers; on moves.py, which proposes the steps; and on learning.py,
which fits the mixture (mixture.py) that most proposals come from.

A constant without a derivation was chosen by trial. It affects how soon the walkers mix, and not where they settle.
After changing one, run benchmarks/weak.py.
"""
