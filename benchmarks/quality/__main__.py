"""Scores on unseen rows, for our searchers and their peers.

python -m benchmarks.quality --data FOLDER [--methods sift,all] [--suites plain,padded] [--seeds 3] [--each]

Results are kept in --cache, so a stopped run carries on. Delete a method's files after changing it.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.quality import tables
from benchmarks.quality.measure import measure
from benchmarks.quality.peers import PEERS


def padded(names):
    return [f"{name}+" for name in names]


SUITES = {
    "plain": tables.DEVELOPMENT,
    "padded": padded(tables.DEVELOPMENT),
    "held-out": tables.HELD_OUT,
    "held-out-padded": padded(tables.HELD_OUT[:3]),  # The others are wide already.
    "generated": tables.GENERATED,
    "regression": tables.REGRESSION,
    "regression-padded": padded(tables.REGRESSION),
}


def figures(method, name, options):
    """For each seed and fold: the score, the share kept, and if known the shares found and false."""
    rows = []
    for seed in range(options.seeds):
        signal = tables.load(name, options.data, seed).signal if name in tables.GENERATED else None
        for fold in measure(method, name, seed, options.data, options.cache):
            size = len(fold["columns"])
            rows.append([fold["score"], size / fold["width"]])
            if signal is not None:
                found = len(set(signal[fold["columns"]]) - {-1})
                rows[-1] += [found / (signal.max() + 1), 1 - found / max(size, 1)]
    return rows


def cell(method, names, options):
    score, kept, *known = np.mean([row for name in names for row in figures(method, name, options)], axis=0)
    return f"{score:.3f} ({known[0]:.0%}, {known[1]:.0%})" if known else f"{score:.3f} ({kept:.1%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder with the tables")
    parser.add_argument("--cache", type=Path, default=Path("build/quality"))
    parser.add_argument("--methods", default=",".join(["sift", "pso", "ga", "goa", *PEERS]))
    parser.add_argument("--suites", default="plain,padded,held-out,held-out-padded,generated", help=", ".join(SUITES))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--each", action="store_true", help="a column for each table, not for each suite")
    options = parser.parse_args()
    columns = {suite: SUITES[suite] for suite in options.suites.split(",")}
    if options.each:
        columns = {name: [name] for names in columns.values() for name in names}
    print(f"| Method | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for method in options.methods.split(","):
        print(f"| {method} | {' | '.join(cell(method, names, options) for names in columns.values())} |", flush=True)


if __name__ == "__main__":
    main()
