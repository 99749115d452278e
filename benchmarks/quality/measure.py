"""Runs a method on a table's outer folds, once: results are kept in a folder."""

import json
import time
import warnings

from sklearn.metrics import r2_score

from benchmarks.quality import ours, peers, tables


def measure(method, name, seed, data, cache):
    """For each outer fold: the score, the chosen columns, the table's width and the CPU seconds."""
    file = cache / f"{method} {name} {seed}.json"
    if not file.exists():
        table = tables.load(name, data, seed)
        with warnings.catch_warnings(action="ignore"):
            folds = [_fold(method, table, train, test, seed) for train, test in table.splits(seed)]
        cache.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(folds))
    return json.loads(file.read_text())


def _fold(method, table, train, test, seed):
    started, given = time.process_time(), (table.values[train], table.target[train], table.values[test])
    if method in peers.PEERS:
        columns, scores = peers.PEERS[method](peers.Split.prepared(*given), seed)
    else:
        columns, scores = ours.study(method, *given, seed)
    return {
        "score": (r2_score if table.regression else peers.auc)(table.target[test], scores),
        "columns": columns.tolist(),
        "width": table.values.shape[1],
        "seconds": time.process_time() - started,
    }
