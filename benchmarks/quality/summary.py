"""A suite's results, as Markdown tables."""

import pandas as pd

from benchmarks.quality.methods import OWN_CHOICE, SIZES

SCORE, SHARE, FOUND, FALSE = (f"{figure}_{OWN_CHOICE}" for figure in ("score", "share", "found", "false"))
SIZED_SCORES = {size: f"score_{size}" for size in SIZES}
FIGURES = [SCORE, SHARE, FOUND, FALSE, *SIZED_SCORES.values(), "cpu_seconds"]


def summarise(results, tables, seeds, methods):
    """A method's mean is given only if it has every table and seed, so that all means can be compared."""
    splits = {method: _splits(results, tables, seeds, method) for method in [*methods, "linear", "forest", "catboost"]}
    by_table = {method: rows.groupby("table")[FIGURES].mean().reindex(tables) for method, rows in splits.items()}
    parts = [_markdown("Table", {method: _cells(by_table[method]) for method in methods})]
    means = {method: _means(by_table[method], by_table) for method in methods}
    parts.append(_markdown("Method", pd.DataFrame(means).T))

    better = by_table["linear"][SCORE].combine(by_table["forest"][SCORE], _higher).mean(skipna=False)
    if pd.notna(better):
        parts.append(f"The better of linear and forest, table by table: {better:.3f}")
    for method in methods:
        families = splits[method]["family"].value_counts()
        if len(families):
            parts.append(f"Families of {method}: " + ", ".join(f"{name} {count}" for name, count in families.items()))
        missing = by_table[method]["cpu_seconds"].isna().sum()
        if missing:
            parts.append(f"{method} lacks results for {missing} of {len(tables)} tables.")
    return "\n\n".join(part for part in parts if part)


def _splits(results, tables, seeds, method):
    complete = [table for table in tables if all((table, seed, method) in results for seed in seeds)]
    rows = [{"table": table, **split} for table in complete for seed in seeds for split in results[table, seed, method]]
    return pd.DataFrame(rows, columns=["table", "family", *FIGURES]).astype(dict.fromkeys(FIGURES, float))


def _higher(first, second):
    return pd.Series([first, second]).max(skipna=False)


def _cells(figures):
    """The own choice's score, its share of the columns unless it has all, and the scores at each size."""
    cells = {}
    for table, row in figures.iterrows():
        share = _format(row[SHARE], "({:.0%})") if row[SHARE] < 1 else ""
        sized = " / ".join(f"{score:.3f}" for score in row[list(SIZED_SCORES.values())].dropna())
        cells[table] = " ".join(filter(None, [_format(row[SCORE], "{:.3f}"), share, sized]))
    return cells


def _means(figures, by_table):
    mean = figures.mean(skipna=False)
    losses = by_table["linear"][SCORE] - figures[SCORE]
    catboost_seconds = by_table["catboost"]["cpu_seconds"]
    return {
        "Score": _format(mean[SCORE], "{:.3f}"),
        "Columns": _format(mean[SHARE], "{:.1%}"),
        "Found": _format(mean[FOUND], "{:.0%}"),
        "False": _format(mean[FALSE], "{:.0%}"),
        **{f"At {size}": _format(mean[score], "{:.3f}") for size, score in SIZED_SCORES.items()},
        "Worst loss to linear": _format(losses.max(skipna=False), "{:.3f}"),
        "CPU seconds": _format(mean["cpu_seconds"], "{:.2f}"),
        "CatBoost fits, in all": _format(mean["cpu_seconds"] / catboost_seconds.mean(skipna=False), "{:.2f}"),
        "CatBoost fits, by table": _format((figures["cpu_seconds"] / catboost_seconds).mean(skipna=False), "{:.2f}"),
    }


def _format(value, pattern):
    return pattern.format(value) if pd.notna(value) else ""


def _markdown(corner, cells):
    frame = pd.DataFrame(cells)
    frame = frame.loc[:, (frame != "").any()]
    if frame.empty:
        return ""
    rows = [[corner, *frame.columns], ["---"] * (frame.shape[1] + 1), *frame.itertuples()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
