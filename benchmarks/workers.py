"""How busy a lone PSO search keeps its workers. Candidates sleep, so CPUs need not be real.

python -m benchmarks.workers [--workers 4,8] [--milliseconds 200] [--pack 1]
"""

import argparse
import math
import sqlite3
import tempfile
import time
from contextlib import closing

import swarmsift
from swarmsift.trainables.models import CLASSIFIERS
from swarmsift.trainables.models.svm import SVM

FOLDS = 2


class Sleeper(SVM):
    """Scores by the chosen columns' mean, which costs nothing, and then sleeps."""

    def __init__(self, seconds):
        self.seconds = seconds

    def decide(self, fold, index, columns, params):
        time.sleep(self.seconds / FOLDS)
        return fold.test[columns].mean(axis=0, dtype=float)[:, None]


def measure(workers, seconds, budget, population, pack):
    """The workers' busy share from the first candidate's start to the last one's end, and its ceiling."""
    CLASSIFIERS["sleeper"] = Sleeper(seconds)
    with tempfile.TemporaryDirectory() as folder:
        options = {
            "workers": workers,
            "budget": budget,
            "pack": pack,
            "constants": {"population": population},
        }
        swarmsift.run(
            "wdbc", out=folder, searcher="pso", model="sleeper", folds=FOLDS, outer=0, tracking_uri="none", **options
        )
        with closing(sqlite3.connect(f"{folder}/journal.sqlite")) as journal:
            rows = journal.execute(
                "SELECT min(position), seconds, finished FROM outcomes JOIN proposals USING (search, mask, params) "
                "WHERE purpose = 'score' GROUP BY id"
            ).fetchall()
    span = max(end for *_, end in rows) - min(end - took for _, took, end in rows)
    generations = [position // population for position, *_ in rows]
    rounds = sum(math.ceil(generations.count(generation) / workers) for generation in set(generations))
    return len(rows) * seconds / (workers * span), len(rows) / (workers * rounds), len(rows) / span


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", default="4,8")
    parser.add_argument("--milliseconds", type=float, default=200)
    parser.add_argument("--budget", type=int, default=300)
    parser.add_argument("--population", type=int, default=20)
    parser.add_argument("--pack", default="1")
    options = parser.parse_args()
    print("| Workers | Busy | Ceiling that the generations allow | Share of the ceiling | Candidates a second |")
    print("|---|---|---|---|---|")
    for workers in map(int, options.workers.split(",")):
        seconds = options.milliseconds / 1000
        busy, ceiling, rate = measure(workers, seconds, options.budget, options.population, options.pack)
        print(f"| {workers} | {busy:.0%} | {ceiling:.0%} | {busy / ceiling:.0%} | {rate:.0f} |", flush=True)


if __name__ == "__main__":
    main()
