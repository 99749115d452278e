"""A comparison of three searchers and three seeds on WDBC, against one of its studies.

    python -m benchmarks.comparison [OPTIONS OF BOTH COMMANDS]

Each command starts Ray and builds a new MLflow store. One study's time is the mean over the searchers.
"""

import statistics
import subprocess
import sys
import tempfile
import time

SEARCHERS, SEEDS = ["pso", "ga", "goa"], 3


def timed(command, *options):
    with tempfile.TemporaryDirectory() as folder:
        arguments = [sys.executable, "-m", "swarmsift", command, "wdbc", "--model", "svm", *map(str, options)]
        started = time.perf_counter()
        subprocess.run(arguments, cwd=folder, check=True, capture_output=True)
        return time.perf_counter() - started


def main():
    options = sys.argv[1:]
    timed("run", "--engine", "inline", "--tracking-uri", "none", "--budget", 2)  # Compiles the kernels.
    one = statistics.mean(timed("run", "--searcher", searcher, *options) for searcher in SEARCHERS)
    whole = timed("compare", "--searchers", ",".join(SEARCHERS), "--seeds", SEEDS, *options)
    print(f"One study: {one:.1f} s. All {len(SEARCHERS) * SEEDS}: {whole:.1f} s, {whole / one:.1f} times that.")


if __name__ == "__main__":
    main()
