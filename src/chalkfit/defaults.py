"""Options that the functions and the command share. This imports nothing heavy, so `--help` stays quick."""

from typing import Literal

Method = Literal["auto", "map", "mcmc", "grid", "exact"]
LEVEL = 0.95
SEED = 1
