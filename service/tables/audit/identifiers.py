"""Tells identifiers from measurements. An identifier is no feature, and its rows share a fold."""

import re

import numpy as np
import pandas as pd

from swarmsift.tables.read.cells import Cells

PERSONAL_IDS = {"mrn", "ptid", "usubjid"}
ID_WORDS = PERSONAL_IDS | {"id", "uuid", "guid", "identifier", "pid", "eid", "rid", "seqn", "ssn"}
PERSON_WORDS = {"patient", "subject", "participant", "person", "subj", "donor", "respondent", "volunteer", "proband"}
PERSON_WORDS |= {"patienten", "probanden", "paciente", "paziente"}
NUMBER_WORDS = {"no", "nr", "num", "number", "nummer", "numero", "número", "key", "serial"}
SERIAL_WORDS = NUMBER_WORDS | {"code", "index", "idx", "row", "order"}
# A case can have many rows, so the number of one of these may repeat. A visit's number is a measurement.
CASE_WORDS = {"sample", "record", "case", "specimen", "accession", "study"}
RECORD_WORDS = PERSON_WORDS | CASE_WORDS | {"visit", "unnamed"}
# Followed by a serial word these name a person. Alone, PT is a clotting time and a hospital is a category.
REGISTER_WORDS = {"pat", "pt", "hospital", "nhs", "chart", "file", "folder", "medical", "insurance", "registration"}
REGISTER_WORDS |= {"mr", "customer", "client", "user"}
OWNER_WORDS = PERSON_WORDS | CASE_WORDS | REGISTER_WORDS
SHARED_WORDS = {"doctor", "physician", "clinician", "surgeon", "nurse", "provider", "rater", "operator"}
SHARED_WORDS |= {"site", "clinic", "centre", "center", "ward", "batch", "plate", "device"}
PERSONAL_NAMES = {"name", "fullname", "surname", "lastname"}
# With fewer values, a column such as `site_id` is a category.
MIN_VALUES = 10
MANY_NAMES = 30
_JOINED = re.compile(
    rf"({'|'.join(sorted(OWNER_WORDS | RECORD_WORDS))}|id)({'|'.join(sorted(NUMBER_WORDS))}|id|code|name)"
)


def is_identifier(name: str, cells: Cells, labels: np.ndarray | None) -> bool:
    present = ~cells.gaps
    rows, distinct = int(present.sum()), int((~cells.is_gap).sum())
    if distinct < MIN_VALUES and not distinct == len(present) > 2:
        return False
    is_text = cells.has_words
    numbers = cells.numbers()[present]
    words = _words(name)
    mostly_distinct = distinct >= 0.9 * rows
    is_fine = distinct >= 0.05 * rows
    if not is_text and (numbers != numbers.round()).any() and not _may_hold_fractions(words, mostly_distinct):
        return False
    if not ID_WORDS.isdisjoint(words):
        return is_fine or names_person(name) or len(words) == 1
    if len(words) > 1 and words[0] in REGISTER_WORDS and words[-1] in SERIAL_WORDS - {"code", "index"}:
        return is_fine
    # Without a word for its number, a `specimen` of a dozen values is more likely blood, urine and so on.
    is_explicit = not NUMBER_WORDS.isdisjoint(words) or CASE_WORDS.isdisjoint(words)
    if _names_cases(words) and (distinct > MANY_NAMES or (is_fine if is_explicit else distinct >= rows / 5)):
        return True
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


def names_person(name: str) -> bool:
    """Whether an identifier says that it is a patient's, and not a doctor's or a batch's."""
    words = _words(name)
    return not (PERSON_WORDS | PERSONAL_IDS).isdisjoint(words) or (len(words) == 2 and words[0] in ("pat", "pt", "mr"))


def precedence(name: str) -> int:
    """Among identifiers, a patient's comes first, and that of a thing which patients share comes last."""
    return 0 if names_person(name) else 1 if SHARED_WORDS.isdisjoint(_words(name)) else 2


def _words(name: str) -> list[str]:
    """PatientID, patient_id and patientid all give patient, id."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"(?<=.)#$", " no", name)).lower()
    words: list[str] = []
    for word in re.findall(r"[^\W\d_]+", spaced):
        joined = None if word in ID_WORDS else _JOINED.fullmatch(word)
        words += joined.groups() if joined else [word]
    return words


def _names_cases(words: list[str]) -> bool:
    """As case_number, record, no_patient and surname do, but not number_of_cases or a bare study."""
    if "".join(words) in PERSONAL_NAMES:
        return True
    owners = [word for word in words if word not in NUMBER_WORDS | {"code", "name"}]
    if not owners or not (PERSON_WORDS | CASE_WORDS).issuperset(owners) or words == ["study"]:
        return False
    return words[0] == owners[0] or PERSON_WORDS.issuperset(owners)


def _may_hold_fractions(words: list[str], mostly_distinct: bool) -> bool:
    """Trials number subjects as site.subject. The name must leave no doubt, for `LV ID` is a diameter."""
    if len(words) < 2:
        return bool({"id", *PERSONAL_IDS} & set(words) or (PERSON_WORDS & set(words) and not mostly_distinct))
    owner, last = words[-2:]
    return owner in OWNER_WORDS and (last in ID_WORDS or (last in NUMBER_WORDS | {"code"} and not mostly_distinct))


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
