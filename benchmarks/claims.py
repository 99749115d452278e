"""What a default study prints, against what its delivered model scores on the thousands of rows that it never saw.

    python -m benchmarks.claims

Each run trains on a random sample of a long table. The tables are credited in benchmarks/quality/frames.py.
"""

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, roc_auc_score
from threadpoolctl import threadpool_limits

import swarmsift
from benchmarks.quality import frames
from swarmsift.study.baselines import BASELINE_BUDGET

TABLES = [
    "AER/HMDA",
    "modeldata/credit_data",
    "modeldata/mlc_churn",
    "modeldata/wa_churn",
    "modeldata/lending_club",
    "openintro/email",
    "survival/rotterdam",
    "AER/NMES1988",
    "modeldata/deliveries",
]
TRAINING_ROWS = (300, 700)
IN_THIS_PROCESS = {"engine": "inline", "workers": 1, "tracking_uri": "none"}


def run(name, rows, seed, folder):
    """A study's claims, and the truth. The all-columns model is tuned on the same rows as the study's baseline is."""
    source, table = frames.SOURCES[name], frames.load(name)
    train = table.sample(rows, random_state=np.random.default_rng([seed, rows]))
    rest = table.drop(index=train.index)
    options = IN_THIS_PROCESS | {"target": source.target, "seed": seed}
    if source.positive is not None:
        options["positive"] = ["1"]
    result = study(train, folder / "default", **options)
    everything = {"min_features": result.available_features, "budget": BASELINE_BUDGET, "outer": 0}
    truth, on_all_columns = score(result, rest), score(study(train, folder / "all", **options, **everything), rest)
    return {
        "table": name,
        "rows": rows,
        "seed": seed,
        "columns": len(result.features),
        "estimate": result.estimate.mean,
        "truth": truth,
        "error": result.estimate.mean - truth,
        "width": result.estimate.high - result.estimate.low,
        "covered": result.estimate.low <= truth <= result.estimate.high,
        "bound": -result.difference.low,
        "loss": on_all_columns - truth,
        "bound_held": on_all_columns - truth <= -result.difference.low,
    }


def study(train, folder, **options):
    if (folder / "study.toml").exists():
        return swarmsift.resume(folder)
    return swarmsift.run(train, out=folder, **options)


def score(result, rest):
    """R², or the mean AUC of each class against the rest."""
    answers, truth = swarmsift.predict(result.folder, rest), rest[result.target]
    if not result.classes:
        return r2_score(truth, answers["prediction"])
    areas = [roc_auc_score(truth.astype(str) == name, answers[f"probability_{name}"]) for name in result.classes]
    return sum(areas) / len(areas)


def summary(runs):
    figures = {
        "runs": len(runs),
        "bias": runs.error.mean(),
        "its standard error": runs.error.sem(),
        "mean absolute error": runs.error.abs().mean(),
        "mean width": runs.width.mean(),
        "covered": runs.covered.sum(),
        "bound held": runs.bound_held.sum(),
    }
    return pd.Series(figures)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="Keep the studies in this folder, and reuse those that are there.")
    arguments = parser.parse_args()
    records = []
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        for seed in range(arguments.seeds):
            for name in TABLES:
                for rows in TRAINING_ROWS:
                    folder = Path(arguments.keep or scratch, f"{name.partition('/')[2]}-{rows}-{seed}")
                    records.append(run(name, rows, seed, folder))
                    print(pd.DataFrame(records[-1:]).round(3).to_string(header=len(records) == 1), flush=True)
    runs = pd.DataFrame(records)
    by_size = {f"{rows} rows": summary(own) for rows, own in runs.groupby("rows")}
    print(pd.DataFrame(by_size | {"all": summary(runs)}).round(4))


if __name__ == "__main__":
    main()
