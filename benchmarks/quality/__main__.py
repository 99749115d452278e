"""Scores on unseen rows, for swarmsift and for what a user would run instead.

    python -m benchmarks.quality --suites ordinary,regression --methods ours,linear,catboost
    python -m benchmarks.quality --methods svm,ours --name svm --model svm

The score is AUC (with many classes, the mean of each against the rest) or R². A table's cell gives the method's own
choice, with its share of the columns, and then its scores at 3 / 5 / 10 columns. `linear` is logistic or ridge
regression. CPU time is also given in CatBoost fits: the ratio of the sums, and the mean of the tables' ratios.

Results are added to --cache and not measured twice, so use --redo after changing a method.
"""

import argparse
import functools
import itertools
import sys
from pathlib import Path

from benchmarks.quality import cache, frames, ours
from benchmarks.quality.measure import measure
from benchmarks.quality.methods import SIZES
from benchmarks.quality.peers import PEERS
from benchmarks.quality.suites import SUITES
from benchmarks.quality.summary import summarise


def names(text):
    return text.split(",")


def seeds(text):
    return [int(seed) for seed in names(text)]


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--suites", type=names, default="ordinary,many-class,regression", help=", ".join(SUITES))
    parser.add_argument("--methods", type=names, help=f"{', '.join(PEERS)}, --name, or any other name in the cache")
    parser.add_argument("--seeds", type=seeds, default="0,1,2", help="a list (default: 0,1,2)")
    parser.add_argument("--cache", type=Path, default=Path("build/quality.jsonl"))
    parser.add_argument("--redo", type=names, default=[], help="methods to measure again")
    parser.add_argument("--show", action="store_true", help="measure nothing, and print what the cache has")
    parser.add_argument("--data", type=Path, default=Path("data"), help="the folder with the files of tables.py")
    parser.add_argument("--model", help="as for swarmsift run")
    parser.add_argument("--searcher", help="as for swarmsift run")
    parser.add_argument("--name", help="what to call swarmsift's results (default: ours, or ours:SEARCHER:MODEL)")
    options = parser.parse_args()

    chosen = {"searcher": options.searcher, "model": options.model}
    options.settings = {key: value for key, value in chosen.items() if value}
    # Commas separate methods.
    options.name = options.name or ":".join(["ours", *options.settings.values()]).replace(",", "+")
    if options.name in PEERS:
        parser.error(f"--name: {options.name} is a peer")
    methods = options.methods or [*PEERS, "ours"]
    if options.name not in methods:
        methods = [options.name if method == "ours" else method for method in methods]
    options.methods = methods
    options.redo = [options.name if method == "ours" else method for method in options.redo]

    runnable = {*PEERS, options.name}
    cached = {method for _, _, method in cache.read(options.cache)}
    for flag, given, known in [
        ("--suites", options.suites, set(SUITES)),
        ("--methods", options.methods, runnable | cached),
        ("--redo", options.redo, runnable & set(options.methods)),
    ]:
        if unknown := set(given) - known:
            parser.error(f"{flag}: {min(unknown)} is not one of {', '.join(sorted(known))}")
    return options


def measure_missing(suite, options):
    # Each pick delivers a model again, which the tables of numbers, with five splits each, do without.
    sizes = SIZES if SUITES[suite][0] in frames.SOURCES else ()
    runnable = PEERS | {options.name: functools.partial(ours.study, sizes=sizes, **options.settings)}
    done = cache.read(options.cache)
    for method, table, seed in itertools.product(options.methods, SUITES[suite], options.seeds):
        if method in options.redo or (method in runnable and (table, seed, method) not in done):
            print(f"{method}: {table}, seed {seed}", file=sys.stderr, flush=True)
            cache.append(options.cache, table, seed, method, measure(runnable[method], table, seed, options.data))


def main():
    options = parse_options()
    for suite in options.suites:
        if not options.show:
            measure_missing(suite, options)
        summary = summarise(cache.read(options.cache), SUITES[suite], options.seeds, options.methods)
        print(f"## {suite}\n\n{summary}\n", flush=True)


if __name__ == "__main__":
    main()
