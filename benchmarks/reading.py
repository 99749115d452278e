"""CPU time and peak memory of `load_dataset`, each table in a fresh process, beside a plain `pandas.read_csv`.

python -m benchmarks.reading [--tables 100000x30.csv,100x20000.parquet]
"""

import argparse
import multiprocessing
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from swarmsift.tables.dataset import load_dataset
from swarmsift.tables.settings import TableSettings

TABLES = [
    *("100000x30.csv", "1000000x30.csv", "100x20000.csv", "1000x20000.csv"),
    *("100000x30.parquet", "100x20000.parquet", "10000x30.xlsx"),
]


def write(path):
    """Measurements to three decimals with 2% gaps. Every tenth column holds categories."""
    rows, columns = map(int, path.stem.split("x"))
    rng = np.random.default_rng(0)
    numbers = np.where(rng.random((columns, rows)) < 0.02, np.nan, rng.normal(50, 20, (columns, rows)).round(3))
    words = np.array(["east", "west", "north", "south"], object)
    table = pd.DataFrame(
        {f"x{n}": rng.choice(words, rows) if n % 10 == 9 else numbers[n] for n in range(columns)}
        | {"id": np.arange(rows), "outcome": rng.choice(["ill", "well"], rows)}
    )
    {".csv": table.to_csv, ".parquet": table.to_parquet, ".xlsx": table.to_excel}[path.suffix](path, index=False)


def peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1000


def measure(path):
    before, started = peak_megabytes(), time.process_time()
    load_dataset(path, TableSettings(target="outcome"))
    seconds, megabytes, started = time.process_time() - started, peak_megabytes() - before, time.process_time()
    if path.suffix != ".csv":
        return f"{seconds:.1f} | {megabytes:,.0f} | "
    pd.read_csv(path)
    return f"{seconds:.1f} | {megabytes:,.0f} | {seconds / (time.process_time() - started):.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", default=",".join(TABLES))
    print("| Rows x columns | File, MB | CPU seconds | Added peak memory, MB | Time against `read_csv` |")
    print("|---|---|---|---|---|")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in parser.parse_args().tables.split(","):
            with tempfile.TemporaryDirectory() as folder:
                write(path := Path(folder, name))
                print(
                    f"| {name} | {path.stat().st_size / 1e6:.0f} | {pool.submit(measure, path).result()} |", flush=True
                )


if __name__ == "__main__":
    main()
