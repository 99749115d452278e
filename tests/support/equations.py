"""Works out an equation as its reader would, from the JSON or from the printed text, with none of our code."""

import json
import math
import re

import numpy as np
import pandas as pd

NUMBER = r"-?[\d.]+"


def _is_gap(cell, marks):
    return pd.isna(cell) or (not isinstance(cell, str) and f"{cell:g}" in marks)


def _between(cell, places, points):
    return np.array([np.interp(cell, places, of_score) for of_score in np.transpose(points)])


def _points(term, row):
    cell, value = row[term["column"]], term["value"]
    if _is_gap(cell, term["gap_marks"]):
        return _points(term["gap"], row) if isinstance(term["gap"], dict) else term["gap"]
    match value["kind"]:
        case "line":
            low, high = value["limits"] or (-math.inf, math.inf)
            return np.multiply(value["slope"], min(max(cell, low), high) - value["centre"])
        case "spline":
            return _between(cell, *zip(*[(knot["value"], knot["points"]) for knot in value["knots"]], strict=True))
        case "categories":
            return value["points"].get(cell, value["other"])
        case "steps":
            return next(step["points"] for step in value["steps"] if step["up_to"] is None or cell <= step["up_to"])


def scores_by_json(equation, rows):
    by_row = [
        [equation["intercept"], *(_points(term, row) for term in equation["terms"])] for _, row in rows.iterrows()
    ]
    return np.sum(by_row, axis=1)


def _printed_points(cases, row, name):
    """`cases` are a column's printed conditions, each with its points."""
    cell = row[name]
    gap = next(text for text in cases if text.startswith("gap"))
    if _is_gap(cell, re.findall(r'"(.*?)"', gap.partition(", and ")[0])):
        if ", and " not in gap:
            return cases[gap]
        lead, helper = re.match(r"(.*?, and (.*?): )", gap).groups()
        by_helper = {text.removeprefix(lead): points for text, points in cases.items() if text.startswith(lead)}
        return _printed_points(by_helper, row, helper)
    if isinstance(cell, str):
        return cases.get(f"is {json.dumps(cell, ensure_ascii=False)}", cases["any other"])
    if knots := {float(text[3:]): points for text, points in cases.items() if text.startswith("at ")}:
        return _between(cell, list(knots), list(knots.values()))
    for text, points in cases.items():
        if line := re.fullmatch(f"per 1 above ({NUMBER})(?:, within ({NUMBER}) to ({NUMBER}))?", text):
            held = min(max(cell, float(line[2])), float(line[3])) if line[2] else cell
            return points * (held - float(line[1]))
        step = re.fullmatch(f"(?:else )?(?:up to ({NUMBER})|any value)", text)
        if step and cell <= float(step[1] or "inf"):
            return points
    raise AssertionError(f"No line is for {name} = {cell}")


def scores_by_text(printed, rows):
    """For an equation whose scores fit in one table."""
    terms, name = {}, None
    for line in printed[printed.index("\n  constant") + 1 :].splitlines():
        text, *figures = re.split(r"  +", line.strip())
        if line.startswith("    "):
            terms[name][text] = np.array(figures, float)
        elif figures:
            constant = np.array(figures, float)
        else:
            terms[name := text] = {}
    return np.array(
        [constant + sum(_printed_points(terms[name], row, name) for name in terms) for _, row in rows.iterrows()]
    )
