"""Whole processes, interleaved: the tubulin fit beside its peers, and the command's start-up. Needs Linux."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

from tubulin_study import DATA, MODEL


class Usage(NamedTuple):
    status: int  # negative if the process was stopped
    wall: float  # seconds
    processor: float  # seconds
    megabytes: float  # at the peak


def run(command, limit=threading.TIMEOUT_MAX, stdout=subprocess.DEVNULL, **options):
    """It is stopped after `limit` seconds. The options are those of `Popen`."""
    began = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=stdout, stderr=subprocess.DEVNULL, **options)
    stopper = threading.Timer(limit, process.kill)
    stopper.start()
    try:
        _, code, used = os.wait4(process.pid, 0)
    finally:
        stopper.cancel()
    wall = time.perf_counter() - began
    return Usage(os.waitstatus_to_exitcode(code), wall, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)


def measure(command, status=0):
    """Seconds and peak megabytes."""
    usage = run(command)
    if usage.status != status:
        sys.exit(f"Failed: {' '.join(map(str, command))}")
    return usage.wall, usage.megabytes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--peers", metavar="PYTHON", help="a Python with the extra `peers`, to time NumPyro and PyMC")
    options = parser.parse_args()
    # An installed package has its bytecode, as the peers do. Without it a checkout would be compiled in every round.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

    chalkfit, script = Path(sys.executable).with_name("chalkfit"), Path(__file__).with_name("peers.py")
    with tempfile.TemporaryDirectory() as folder:
        broken = Path(folder, "broken.model")
        broken.write_text("data y\ny ~ Normal(2 mu, 1)\n")
        commands = {
            "chalkfit fit": ([chalkfit, "fit", MODEL, DATA], 0),
            "stanli": ([sys.executable, script, "stanli"], 0),
            "stanli, fast_math": ([sys.executable, script, "stanli-fast"], 0),
            "import numpy": ([sys.executable, "-c", "import numpy"], 0),
            "chalkfit --help": ([chalkfit, "--help"], 0),
            "a syntax error": ([chalkfit, "fit", broken, DATA], 2),
        }
        if options.peers:
            commands |= {name: ([options.peers, script, name], 0) for name in ("numpyro", "pymc")}
        # The first round fills the caches, and is left out.
        rounds = [[measure(*command) for command in commands.values()] for _ in range(options.rounds + 1)][1:]
    for name, runs in zip(commands, zip(*rounds, strict=True), strict=True):
        seconds, megabytes = zip(*runs, strict=True)
        spread = f"{min(seconds):.2f} to {max(seconds):.2f}"
        print(f"{name:20}{statistics.median(seconds):6.2f} s  ({spread})  {max(megabytes):5.0f} MB")


if __name__ == "__main__":
    main()
