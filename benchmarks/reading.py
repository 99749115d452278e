"""Whole commands on a long table, against a program that runs `pandas.read_csv` and the bare model.

    python -m benchmarks.reading [--rows 1000000] [--tables mixed,flights] [--forms csv,parquet,frame]
    python -m benchmarks.reading --tables mixed --rows 1000 --columns 20000 --commands inspect

Each figure is of a fresh process, imports included: CPU seconds, their ratio to the peer's, and peak memory. The peer
of `inspect` only reads. The model is logistic regression, since a slower one would hide our share of the time. It is
fitted on a sample, but for `explain`, which reads no table except the study's own. A frame's time includes loading it.
"""

import argparse
import multiprocessing
import os
import pickle
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

STUDY_ROWS = 3000
QUICK_STUDY = "--target y --model logistic --budget 2 --outer 0 --engine inline --tracking-uri none"
READ = "import pandas; table = pandas.read_csv('table.csv')"
READ_AND_PREDICT = f"{READ}; import pickle; pickle.load(open('model.pickle', 'rb')).predict_proba(table)"
ARGUMENTS = {
    "inspect": "{} --target y",
    "predict": "short {} --out predictions.csv",
    "evaluate": "short {}",
    "explain": "long",
}
ON_A_FRAME = {
    "inspect": "from swarmsift.tables.dataset import *; load_dataset(table, TableSettings(target='y'))",
    "predict": "swarmsift.predict('short', table)",
    "evaluate": "swarmsift.evaluate('short', table)",
}


def mixed(rows, columns):
    """Half are measurements, a quarter counts and a quarter categories, and every third has gaps. The id is text."""
    rng = np.random.default_rng(0)
    kinds = [
        *(lambda digits=digits: rng.normal(50, 20, rows).round(digits) for digits in (1, 2, 3)),
        lambda: rng.lognormal(size=rows).round(6),
        *(lambda mean=mean: pd.array(rng.poisson(mean, rows)) for mean in (3, 300)),
        lambda: pd.array(["east", "west", "north", "south"]).take(rng.integers(4, size=rows)),
        lambda: pd.array([f"ward {number}" for number in range(40)]).take(rng.integers(40, size=rows)),
    ]
    table = {f"x{number}": pd.Series(kinds[number % len(kinds)]()) for number in range(columns - 2)}
    risk = (table["x0"] - table["x1"]) / 20 + np.log(table["x3"]) + (table["x6"] == "east").astype(float)
    table |= {name: table[name].mask(rng.random(rows) < 0.05) for name in list(table)[::3]}
    table["y"] = np.where(risk + rng.logistic(size=rows) > 1, "yes", "no")
    return pd.DataFrame({"id": [f"P{number:07}" for number in rng.permutation(rows)]} | table)


def flights(rows, columns):
    """Each row has the schedule, the weather and the plane of three real flights of its class, so none is a copy."""
    from benchmarks import long_tables

    real, rng = long_tables.flights(), np.random.default_rng(0)
    labels = rng.choice(real.y, rows)
    parts = []
    for part in (real.loc[:, :"minute"], real.loc[:, "temp":"visib"], real.loc[:, "built":"engine"]):
        drawn = [rng.choice(np.flatnonzero(real.y == label), rows) for label in (0, 1)]
        parts.append(part.iloc[np.choose(labels, drawn)].reset_index(drop=True))
    return pd.concat(parts, axis=1).assign(y=labels)


TABLES = {"mixed": mixed, "flights": flights}


def write_tables(name, rows, columns, folder):
    table = pa.table(TABLES[name](rows + STUDY_ROWS, columns))
    for stem, part in (("table", table[:rows]), ("sample", table[rows:])):
        pyarrow.csv.write_csv(part, folder / f"{stem}.csv", pyarrow.csv.WriteOptions(quoting_style="none"))
    table[:rows].to_pandas().to_parquet(folder / "table.parquet")
    return table.num_columns


def pickle_model(folder):
    from swarmsift.delivery.model import load_model

    (folder / "model.pickle").write_bytes(pickle.dumps(load_model(folder / "short" / "model")))


def elsewhere(function, *arguments):
    """A process inherits its parent's peak memory, so this one must stay small."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def measure(folder, *arguments):
    """CPU seconds and peak gigabytes."""
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL, stderr=log)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            log.seek(0)
            raise SystemExit(log.read())
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20


def command(folder, line):
    return measure(folder, "-m", "swarmsift", *line.split())


def ours(folder, name, form):
    if form == "frame":
        load = "import pandas, swarmsift; table = pandas.read_parquet('table.parquet')"
        return measure(folder, "-c", f"{load}; {ON_A_FRAME[name]}")
    return command(folder, f"{name} {ARGUMENTS[name].format(f'table.{form}')}")


def run(table, options, folder):
    columns = elsewhere(write_tables, table, options.rows, options.columns, folder)
    peers = {"inspect": measure(folder, "-c", READ)[0]}
    if options.commands != ["inspect"]:
        command(folder, f"run sample.csv --out short {QUICK_STUDY}")
        elsewhere(pickle_model, folder)
        peers |= dict.fromkeys(["predict", "evaluate", "explain"], measure(folder, "-c", READ_AND_PREDICT)[0])
    for name in options.commands:
        if name == "explain":
            command(folder, f"run table.csv --out long {QUICK_STUDY}")
        for form in ["study"] if name == "explain" else options.forms:
            seconds, memory = ours(folder, name, form)
            figures = f"{seconds:.1f} | {peers[name]:.1f} | {seconds / peers[name]:.1f} | {memory:.2f}"
            print(f"| {table}, {options.rows:,} x {columns:,} | `{name}` | {form} | {figures} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--columns", type=int, default=50, help="Of the mixed table.")
    for option, names in (("tables", TABLES), ("forms", ["csv", "parquet", "frame"]), ("commands", ARGUMENTS)):
        parser.add_argument(f"--{option}", type=lambda text: text.split(","), default=list(names))
    parser.add_argument("--folder", type=Path, help="Keep the tables and the studies here.")
    options = parser.parse_args()
    print("| Table | Command | From | CPU seconds | Peer's | Ratio | Peak memory, GB |")
    print("|---|---|---|---|---|---|---|")
    for table in options.tables:
        with tempfile.TemporaryDirectory() as scratch:
            folder = (options.folder or Path(scratch)) / table
            folder.mkdir(parents=True)
            run(table, options, folder)


if __name__ == "__main__":
    main()
