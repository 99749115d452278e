"""Time and memory at ten times the rows, the columns and the budget, and the cost of resuming.

python -m benchmarks.growth [tables budget unpacked resuming]
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress

import pandas as pd
import psutil
from sklearn.datasets import make_classification

import swarmsift
from swarmsift.observer import Observer

UNTRACKED = {"model": "svm", "tracking_uri": "none", "outer": 0}


class Watch(Observer):
    """The driver's CPU time and the workers' memory while it searches. It can stop the search, too."""

    def __init__(self, stop_at=None):
        self.first = self.last = None
        self.stop_at, self.worker_bytes, self.looked = stop_at, 0, 0.0

    def progress(self, settled, total, best_score):
        self.last = time.perf_counter(), time.thread_time(), settled
        self.first = self.first or self.last
        if self.last[0] > self.looked + 2:
            self.looked = self.last[0]
            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    if child.name().startswith("ray::"):
                        self.worker_bytes = max(self.worker_bytes, child.memory_info().rss)
        if self.stop_at and settled >= self.stop_at:
            raise KeyboardInterrupt


def _study(shape, options):
    data = "iris"
    if shape:
        X, y = make_classification(*shape, n_informative=6, flip_y=0.05, random_state=0)
        data, options = pd.DataFrame(X).assign(y=y), options | {"target": "y"}
    watch, started = Watch(), time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        swarmsift.run(data, out=folder, observer=watch, **UNTRACKED, **options)
    cpu, count = watch.last[1] - watch.first[1], watch.last[2] - watch.first[2]
    driver = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    seconds, worker = time.perf_counter() - started, watch.worker_bytes / 2**20
    return f"{seconds:.0f} | {1000 * cpu / count:.2f} | {driver:.0f} | {worker:.0f}"


def row(what, shape=None, **options):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        print(f"| {what} | {fresh.submit(_study, shape, options).result()} |", flush=True)


def tables():
    for shape in [(2000, 100), (2000, 1000), (20_000, 100)]:
        row(f"{shape[0]:,} x {shape[1]:,}, 24 candidates", shape, budget=24, pack="auto", race=False)


def budget():
    for searcher in ("sift", "pso"):
        for count in (10_000, 100_000):
            row(f"{count:,} packed, {searcher}", searcher=searcher, budget=count, pack="auto")


def unpacked():
    for count in (10_000, 100_000):
        row(f"{count:,} trials, random", searcher="random", budget=count, folds=2)


def resuming():
    for searcher in ("sift", "pso"):
        with tempfile.TemporaryDirectory() as folder:
            watch = Watch(stop_at=100_000)
            with suppress(KeyboardInterrupt):
                swarmsift.run(
                    "wdbc", out=folder, searcher=searcher, budget=101_000, engine="inline", observer=watch, **UNTRACKED
                )
            again, started = Watch(stop_at=1), time.perf_counter()
            with suppress(KeyboardInterrupt):
                swarmsift.resume(folder, observer=again)
        evaluating, replaying = watch.last[0] - watch.first[0], again.first[0] - started
        print(f"\nResuming {searcher}: {replaying:.1f} s, {replaying / evaluating:.1%} of {evaluating:.0f} s")


def main():
    parts = {part.__name__: part for part in (tables, budget, unpacked, resuming)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    print("| Study | Seconds | Driver's CPU for a candidate, ms | Driver, MB | A worker, MB |\n|---|---|---|---|---|")
    for name in parser.parse_args().parts:
        parts[name]()


if __name__ == "__main__":
    main()
