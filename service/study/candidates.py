"""`candidates.csv`: the main search, in proposal order."""

import csv
import io
import json

from swarmsift.spaces import SearchSpace
from swarmsift.study.journal import Entry
from swarmsift.text import inert_cell


def candidates_csv(entries: list[Entry], space: SearchSpace) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["index", "score", "n_features", "features", *space.parameters, "error"])
    for position, candidate, outcome, *_ in entries:
        features = json.dumps(candidate.pick(space.features), ensure_ascii=False)
        score = "" if outcome.error else outcome.score
        error = inert_cell(outcome.error or "")
        writer.writerow([position, score, candidate.size, features, *candidate.params.values(), error])
    return text.getvalue()
