"""`candidates.csv`: the main search, in proposal order."""

import csv
import json
from collections.abc import Iterable
from pathlib import Path

from swarmsift.spaces import SearchSpace
from swarmsift.storage.folder import replacing
from swarmsift.study.journal import Entry
from swarmsift.text import inert_cell


def write_candidates(path: Path, entries: Iterable[Entry], space: SearchSpace) -> None:
    quoted = tuple(json.dumps(name, ensure_ascii=False) for name in space.features)
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        extras = ["cost"] * bool(space.costs) + ["rule", "partition", "error"]
        writer.writerow(["index", "score", "n_features", "features", *space.parameters, *extras])
        for position, candidate, outcome, *_ in entries:
            score, features = "" if outcome.error else outcome.score, f"[{', '.join(candidate.pick(quoted))}]"
            params = [inert_cell(value) if isinstance(value, str) else value for _, value in candidate.settings]
            cost = [space.price(candidate)] if space.costs else []
            rest = [candidate.rule or "", candidate.partition, inert_cell(outcome.error or "")]
            writer.writerow([position, score, candidate.size, features, *params, *cost, *rest])
