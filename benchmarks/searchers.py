"""Each searcher against random search at an equal budget, on problems with a planted answer.

python -m benchmarks.searchers [--seeds 30] [--searchers pso,ga,goa,tpe]
"""

import argparse

import numpy as np

from benchmarks.planted import PROBLEMS, Planted
from swarmsift.search import ALGORITHMS


def qualities(searcher, problem, seeds):
    return np.array([Planted(seed, **problem).solve(ALGORITHMS[searcher], seed) for seed in range(seeds)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--searchers", default="pso,ga,goa")
    options = parser.parse_args()
    searchers = options.searchers.split(",")
    print(f"| True columns | random | {' | '.join(searchers)} |\n|{'---|' * (len(searchers) + 2)}")
    for name, problem in PROBLEMS.items():
        reference = qualities("random", problem, options.seeds)
        found = [qualities(searcher, problem, options.seeds) for searcher in searchers]
        cells = [f"{ours.mean():.3f} ({(ours > reference).sum()})" for ours in found]
        print(f"| {name} | {reference.mean():.3f} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
