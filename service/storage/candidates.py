"""`candidates.csv`: the main search, in proposal order."""

import csv
import io
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO

from swarmsift.spaces import SearchSpace
from swarmsift.storage.writing import replacing
from swarmsift.study.journal import Entry
from swarmsift.text import inert_cell


def write_candidates(path: Path, entries: Iterable[Entry], space: SearchSpace) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        _write(file, entries, space)


def candidates_text(entries: Iterable[Entry], space: SearchSpace) -> str:
    text = io.StringIO()
    _write(text, entries, space)
    return text.getvalue()


def _write(file: TextIO, entries: Iterable[Entry], space: SearchSpace) -> None:
    writer = csv.writer(file, lineterminator="\n")
    header = ["index", "score", "n_features", "features", *space.parameters]
    if space.costs:
        header.append("cost")
    writer.writerow([*header, "rule", "partition", "error"])
    quoted_names = tuple(json.dumps(name, ensure_ascii=False) for name in space.features)
    for position, candidate, outcome, *_ in entries:
        score = "" if outcome.error else outcome.score
        row: list[Any] = [position, score, candidate.size, f"[{', '.join(candidate.feature_names(quoted_names))}]"]
        params = candidate.params
        values = [params.get(name, "") for name in space.parameters]  # Another family's are left empty.
        row += [inert_cell(value) if isinstance(value, str) else value for value in values]
        if space.costs:
            row.append(space.price(candidate))
        writer.writerow([*row, candidate.rule or "", candidate.partition, inert_cell(outcome.error or "")])
