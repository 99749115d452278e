"""How many workers one driver keeps busy. Candidates sleep, so the CPUs can be logical.

    python -m benchmarks.driver [PACK:MILLISECONDS:WORKERS ...]

A generation has 10,000 candidates, and the clock starts when every worker is up.
"""

import io
import os
import sqlite3
import sys
import tempfile
import time
from contextlib import closing, redirect_stdout, suppress
from pathlib import Path

import numpy as np

import swarmsift
from benchmarks.workers import FOLDS, Sleeper
from swarmsift.observer import Observer
from swarmsift.trainables.models import CLASSIFIERS

CASES = ["1:20:4", "1:200:16", "1:200:32", "1:200:48", "1:1000:64", "auto:200:64", "auto:20:32", "auto:20:64"]
WINDOW_SECONDS, TAIL_SECONDS = 15, 5


class SigningIn(Sleeper):
    def __init__(self, seconds, register):
        super().__init__(seconds)
        self.register = register

    def index(self, fold):
        Path(self.register, str(os.getpid())).touch()
        return ()


class Stopwatch(Observer):
    def __init__(self, register, workers):
        self.register, self.workers, self.start = register, workers, None

    def progress(self, settled, total, best_score):
        if self.start is None and len(list(self.register.iterdir())) >= self.workers:
            self.start = time.time() + TAIL_SECONDS
        if self.start is not None and time.time() > self.start + WINDOW_SECONDS + TAIL_SECONDS:
            raise KeyboardInterrupt


def measure(pack, seconds, workers):
    """The busy share of the workers, and trials a second."""
    with tempfile.TemporaryDirectory() as scratch:
        (register := Path(scratch, "workers")).mkdir()
        CLASSIFIERS["sleeper"], watch = SigningIn(seconds, register), Stopwatch(register, workers)
        search = {
            "searcher": "pso",
            "model": "sleeper",
            "budget": 10**6,
            "constants": {"population": 10_000},
            "folds": FOLDS,
            "outer": 0,
        }
        with suppress(KeyboardInterrupt), redirect_stdout(io.StringIO()):  # Ray warns of so many workers.
            running = {"pack": pack, "workers": workers, "tracking_uri": "none", "observer": watch}
            swarmsift.run("wdbc", out=f"{scratch}/study", **search, **running)
        with closing(sqlite3.connect(f"{scratch}/study/journal.sqlite")) as journal:
            trials = journal.execute("SELECT max(finished), sum(seconds) FROM outcomes GROUP BY trial").fetchall()
    ends, lengths = np.array(trials).T
    ends -= watch.start
    busy = (ends.clip(0, WINDOW_SECONDS) - (ends - lengths).clip(0, WINDOW_SECONDS)).sum()
    return busy / (workers * WINDOW_SECONDS), ((ends > 0) & (ends < WINDOW_SECONDS)).sum() / WINDOW_SECONDS


def main():
    print("| `--pack` | A candidate, ms | Workers | Busy | Trials a second |\n|---|---|---|---|---|")
    for case in sys.argv[1:] or CASES:
        pack, milliseconds, workers = case.split(":")
        busy, rate = measure(pack, int(milliseconds) / 1000, int(workers))
        print(f"| {pack} | {milliseconds} | {workers} | {busy:.0%} | {rate:.0f} |", flush=True)


if __name__ == "__main__":
    main()
