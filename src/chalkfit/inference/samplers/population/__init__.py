"""A population of walkers, led from the prior to the posterior. It needs no gradient, and no peak to start from.

    survey.py      chooses where the walkers start, and sends larger populations while they keep finding new modes
    tempering.py   turns the data on by degrees, and resamples the walkers at each stage
    trail.py       climbs from where the walkers were early on, to the modes that they have lost since
    sampler.py     walks on at the posterior itself until the walkers have forgotten how they got there (memory.py)

These are built on halves.py, which steps all the walkers; on moves.py, which proposes the steps; and on learning.py,
which fits the mixture (mixture.py) that most proposals come from.

A constant without a derivation was chosen by trial. It affects how soon the walkers mix, and not where they settle.
After changing one, run benchmarks/weak.py.

Choices, and their reasons:

- Most proposals come from a mixture of Student t's that is fitted to the walkers. It carries walkers between modes, so
  the final weights do not rest on the tempering. A small problem takes about 100,000 evaluations, where differential
  evolution alone takes millions.
- The walkers form two halves, and each moves by the other's mixture. A mixture that is fitted to a walker's own point
  drives it out of rare regions. In trials that lost a tenth of a posterior with no sign in any diagnostic.
- After tempering, the walkers go on until they have forgotten where they were. Separate populations can agree and share
  a bias. What each walker remembers is measured instead, and counts against the effective draws.
- Parameters that enter linearly under Normal priors are integrated out. A period is then a problem in one or two
  coordinates, and 400,000 draws from the prior meet every alias.
- A hierarchy's centre is replaced by the mean of its levels. The coordinates of NUTS suit one peak. These took a half
  to a sixth of the steps.
- Each level of a grouping column has a mixture of its own. Six levels with two modes each make 64, of which one mixture
  kept three.
- Climbs start from where walkers were early on. With precise data, the first mode to come into focus takes every
  walker.
- The search's peaks are a small part of the mixture. They add a needle that the walkers would miss, and nothing depends
  on them.
- The evidence is a bridge between the final draws and the mixture. The product over the stages of tempering was ten
  times noisier. It serves as a check: if it is much larger, modes were lost.
"""
