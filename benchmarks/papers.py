"""The four published methods over several seeds: the paper's figure, ours by its protocol, and ours on unseen rows.

    python -m benchmarks.papers FOLDER [--seeds 10] [--only hepatitis]

Each row is a study TOML from examples/ and the settings that differ from it. Finished studies are not run again.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np

import swarmsift
from swarmsift.storage.study_folder import StudyFolder

EXAMPLES = Path(__file__).parent.parent / "examples"
PSO, L1, GA, GOA = "pso-svm-kidney", "l1-adaboost-hepatitis", "ga-adaboost-diabetes", "goa-svm-breast-cancer"
PLAIN_SVM = {"model": "svm", "params": {"C": 0.1, "gamma": "auto"}}
NO_ZERO_GAPS = {"zero_gaps": [], "impute_by": {}}
# The paper states its cleaning for the diabetes table alone.
WDBC = NO_ZERO_GAPS | {"target": "2", "outliers": "keep"}
CLEVELAND = NO_ZERO_GAPS | {"target": "14", "positive": "1,2,3,4", "outliers": "keep"}
CORRELATION = {"searcher": "correlation", "budget": 1}


class Row(NamedTuple):
    table: str
    method: str
    accuracy: float | None
    example: str
    file: str
    settings: dict


def every_column(count, budget=1):
    return {"searcher": "random", "min_features": count, "budget": budget}


def three_ways(table, file, width, settings, accuracies):
    ways = {"AdaBoost": every_column(width), "Correlation + AdaBoost": CORRELATION, "GA + AdaBoost": {}}
    return [Row(table, way, paper, GA, file, settings | ways[way]) for way, paper in zip(ways, accuracies, strict=True)]


ROWS = [
    Row("Kidney", "SVM", 63.3, PSO, "kidney_disease.csv", PLAIN_SVM | every_column(24)),
    Row(
        "Kidney",
        "SVM, standardised",
        None,
        PSO,
        "kidney_disease.csv",
        PLAIN_SVM | every_column(24) | {"scaler": "standard"},
    ),
    Row("Kidney", "PSO + SVM", 98.15, PSO, "kidney_disease.csv", PLAIN_SVM),
    Row("Kidney", "PSO + SVM + AdaBoost", 99.5, PSO, "kidney_disease.csv", {}),
    Row("Hepatitis", "AdaBoost", 82.97, L1, "hepatitis.data", every_column(19, budget=100)),
    Row("Hepatitis", "L1 + AdaBoost", 89.36, L1, "hepatitis.data", {}),
    *three_ways("Diabetes", "diabetes.csv", 8, {}, [77.6, 76.5, 78.1]),
    *three_ways("WDBC", "wdbc.data", 30, WDBC, [None, None, 95.6]),
    *three_ways("Cleveland", "processed.cleveland.data", 13, CLEVELAND, [None, None, 79.8]),
    Row("WBC", "GOA + SVM", 99.51, GOA, "breast-cancer-wisconsin.data", {"target": "11"}),
    Row("WDBC", "GOA + SVM", 98.83, GOA, "wdbc.data", {"target": "2"}),
    Row("WPBC", "GOA + SVM", 91.38, GOA, "wpbc.data", {"target": "2", "drop": "3"}),
]


def run(row, data, seed, out):
    folder = StudyFolder(out / f"{row.table} {row.method} {seed}")
    if folder.exists():
        return swarmsift.resume(folder.path)
    settings = dict(row.settings)
    if row.table == "WBC":  # The paper uses the 683 complete rows.
        lines = (data / row.file).read_text().splitlines()
        settings["skip_lines"] = [number for number, line in enumerate(lines, start=1) if "?" in line]
    running = {"engine": "inline", "tracking_uri": "none", "out": folder.path}
    return swarmsift.run(EXAMPLES / f"{row.example}.toml", table=data / row.file, seed=seed, **settings, **running)


def spread(values):
    values = 100 * np.array(values)
    return f"{values.mean():.1f} ({values.min():.1f} to {values.max():.1f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--only", default="", help="Words of a table or a method.")
    parser.add_argument("--out", type=Path, default=Path("studies/papers"))
    options = parser.parse_args()
    rows = [row for row in ROWS if options.only.lower() in f"{row.table} {row.method}".lower()]
    if absent := sorted({row.file for row in rows if not (options.data / row.file).exists()}):
        parser.error(f"{options.data} lacks {', '.join(absent)}. docs/published-methods.md says where to get them.")
    print("| Table | Method | Paper | Paper's protocol | Unseen rows | Columns |\n|---|---|---|---|---|---|")
    for row in rows:
        results = [run(row, options.data, seed, options.out) for seed in range(options.seeds)]
        protocol, unseen = [one.search_score for one in results], [one.estimate.mean for one in results]
        outside = row.accuracy and not 100 * min(protocol) - 0.05 <= row.accuracy <= 100 * max(protocol) + 0.05
        paper = f"**{row.accuracy}**" if outside else row.accuracy or ""
        columns = np.mean([len(one.features) for one in results])
        print(
            f"| {row.table} | {row.method} | {paper} | {spread(protocol)} | {spread(unseen)} | {columns:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
