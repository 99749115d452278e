"""Tells identifiers from measurements, by a column's own name and values. `subjects` asks the rest of the table."""

import re
from enum import IntEnum

import numpy as np
import pyarrow as pa
from scipy.special import ndtri

from swarmsift.tables.read.columns import FEW_VALUES, MANY_VALUES
from swarmsift.tables.read.texts import shapes_of

_NUMBERED = re.compile(r"([^\W\d_]+)[\W_]?\d+")
_PERSON = r"(patient|patienten|subject|subj|participant|person|donor|respondent|volunteer|proband|probanden)"
_RECORD = r"(case|record|sample|specimen|accession|study|pat|pt|mr|hospital|nhs|chart|file|customer|client|user)"
_NUMBER = r"(no|nr|num|number|nummer|key)"
_SERIAL = rf"({_NUMBER}|code|serial|index|idx|row|order|unnamed|name|names|visit)"


class Hint(IntEnum):
    """How clearly a name says that rows with one value are one case."""

    NONE = 0
    WEAK = 1  # It may as well be a site's (`clinic_id`), a measurement (`LV ID`) or a category (`specimen`).
    RECORD = 2
    PERSON = 3


_NAMES = {
    Hint.PERSON: rf"({_NUMBER} )?{_PERSON}( ?({_NUMBER}|code|name))*|.*\b({_PERSON} ?id|mrn|usubjid|pa?t ?id)\b.*|id",
    Hint.RECORD: rf"(\w+ )?({_RECORD}|id)( code)? ?{_NUMBER}|(case|record|sample) ?id|(full|sur|last) ?name",
    Hint.WEAK: rf".*\b(id|[gu]uid|[epr]id|identifier|seqn|ssn)\b.*|{_RECORD} ?id|case|record|sample|specimen|name",
}


def name_hint(name: str) -> Hint:
    words = words_of(name)
    return next((hint for hint, pattern in _NAMES.items() if re.fullmatch(pattern, words)), Hint.NONE)


def words_of(name: str) -> str:
    """PatientNo, patient_no and Patient # all give "patient no"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"(?<=.)#$", " no", name))
    return " ".join(re.findall(r"[^\W\d_]+", spaced.lower()))


def is_identifier(name: str, values: np.ndarray, rows: int, present: int, opens_table: bool) -> bool:
    """`values` are the distinct ones, in order, of the rows that are `present`. `opens_table`: first, and unnamed."""
    hint, distinct = name_hint(name), len(values)
    if distinct < FEW_VALUES and not distinct == rows > 2:
        return False
    is_text, mostly_distinct = values.dtype == object, distinct >= 0.9 * present
    # With more rows to a value it may be a site, and the rows themselves are enough to tell.
    is_fine = distinct >= present / 20
    if hint == Hint.PERSON or (hint == Hint.RECORD and (is_fine or distinct > MANY_VALUES)):
        return True
    if not is_text and ((values != np.floor(values)).any() or _is_bell_shaped(values)):
        return False
    if mostly_distinct and (hint or re.fullmatch(rf"({_SERIAL} ?)+", words_of(name))):
        return True
    if hint and is_fine and (distinct > MANY_VALUES or words_of(name).endswith("id")):
        return is_text or counts_cases(values) or values[0] >= 1000
    if distinct < FEW_VALUES:
        return False
    if is_text:
        return _are_numbered(values, present)
    is_serial_number = opens_table and distinct >= present / 2 and np.median(values) >= 10_000
    return bool(is_serial_number or (distinct == rows and np.ptp(values) < 1.25 * rows))


def counts_cases(numbers: np.ndarray) -> bool:
    """Whether distinct numbers count up from 0, 1, 101 or the like."""
    return bool(not (numbers % 1).any() and numbers.min() % 100 <= 1 and np.ptp(numbers) < 2 * len(numbers))


def _is_bell_shaped(values: np.ndarray) -> bool:
    """Measurements thin out towards both ends. Numbers that are handed out are spread evenly, or come in blocks."""
    shares = (np.arange(len(values)) + 0.5) / len(values)
    scales = [values, np.log(values)] if values[0] > 0 else [values]
    misfit = min(1 - np.corrcoef(scale, ndtri(shares))[0, 1] for scale in scales)
    return bool(misfit < min(0.02, (1 - np.corrcoef(values, shares)[0, 1]) / 2))


def _are_numbered(texts: np.ndarray, rows: int) -> bool:
    """Codes such as P001 and P002. Diagnosis codes look the same, but many rows share each."""
    shapes = shapes_of(pa.array(texts, pa.string())).dictionary.to_pylist()
    first = _NUMBERED.fullmatch(shapes[0])
    if not first or not all(match and match[1] == first[1] for match in map(_NUMBERED.fullmatch, shapes)):
        return False
    is_personal = first[1].lower() in ("p", "s", "pt", "pat", "sub") or name_hint(first[1]) == Hint.PERSON
    return len(texts) == rows or (len(texts) > MANY_VALUES and (is_personal or len(texts) > rows / 3))
