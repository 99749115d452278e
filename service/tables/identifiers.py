"""Tells identifiers from measurements. An identifier is no feature, and its rows share a fold."""

import re

import numpy as np
import pandas as pd

from swarmsift.tables.cells import Cells

ID_WORDS = {"id", "uuid", "guid", "mrn", "identifier", "pid", "eid", "rid", "ptid", "usubjid", "seqn", "ssn"}
PERSON_WORDS = {"patient", "subject", "participant", "person", "subj"}
SERIAL_WORDS = {"no", "nr", "num", "number", "code", "key", "index", "idx", "row", "order", "serial"}
RECORD_WORDS = PERSON_WORDS | {"sample", "record", "case", "specimen", "accession", "study", "visit", "unnamed"}
# Followed by a serial word these name a person. Alone, PT is a clotting time and a hospital is a category.
REGISTER_WORDS = {"pat", "pt", "hospital", "nhs", "chart", "file", "folder", "medical", "insurance", "registration"}
# With fewer values, a column such as `site_id` is a category.
MIN_VALUES = 10
MANY_NAMES = 30
_JOINED = re.compile(rf"\b({'|'.join(sorted(RECORD_WORDS))}|customer|user|pat)(id|no|nr)\b")


def is_identifier(name: str, cells: Cells, labels: np.ndarray | None) -> bool:
    present = ~cells.gaps
    rows, distinct = int(present.sum()), int((~cells.is_gap).sum())
    if distinct < MIN_VALUES and not distinct == len(present) > 2:
        return False
    is_text = cells.has_words
    numbers = cells.numbers()[present]
    words = _words(name)
    mostly_distinct = distinct >= 0.9 * rows
    if not is_text and (numbers != numbers.round()).any():
        return words == ["id"]
    if not ID_WORDS.isdisjoint(words):
        return distinct >= 0.05 * rows or not (PERSON_WORDS | {"mrn"}).isdisjoint(words) or len(words) == 1
    if len(words) > 1 and words[0] in REGISTER_WORDS and words[-1] in SERIAL_WORDS - {"code", "index"}:
        return distinct >= 0.05 * rows
    if words and (RECORD_WORDS | SERIAL_WORDS | {"name"}).issuperset(words):
        return mostly_distinct or words[0] in PERSON_WORDS
    if distinct < MIN_VALUES:
        return False
    if is_text:
        return cells.words.sum() > rows / 2 and _names_things(cells, present, labels)
    # A header-less file has no name to go by, but its first column is where long serial numbers stand.
    if name == "1" and distinct >= 0.5 * rows and np.median(numbers) >= 10_000:
        return True
    return distinct == rows == len(present) and _counts_rows(numbers)


def _words(name: str) -> list[str]:
    """PatientID, patient_id and patientid all give patient, id."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    spaced = _JOINED.sub(r"\1 \2", spaced)
    return re.findall(r"[^\W\d_]+", spaced)


def _counts_rows(numbers: np.ndarray) -> bool:
    """Distinct whole numbers that all but fill their range, or that rise down a long file."""
    return np.ptp(numbers) < 1.25 * len(numbers) or (len(numbers) >= 50 and bool((np.diff(numbers) > 0).all()))


def _names_things(cells: Cells, present: np.ndarray, labels: np.ndarray | None) -> bool:
    """Codes such as P001 and P002, or many names of which each has a single label."""
    texts = cells.texts[~cells.is_gap]
    patterns = {re.sub(r"\d+", "0", text) for text in texts}
    if len(patterns) == 1 and (code := re.fullmatch(r"([^\W\d_]+)[\W_]?0", patterns.pop())):
        # Diagnosis codes look the same, but many rows share each.
        personal = code[1].lower() in PERSON_WORDS | {"p", "s", "id", "pt", "pat", "sub"}
        if len(texts) == present.sum() or (len(texts) > MANY_NAMES and (personal or len(texts) > present.sum() / 3)):
            return True
    if labels is None or not MANY_NAMES < len(texts) <= present.sum() / 2:
        return False
    return bool((pd.Series(labels[present]).groupby(cells.codes[present]).nunique() == 1).all())
