"""Dates in their usual spellings, as days since 1970."""

import re
from datetime import date
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from swarmsift.tables.read.cells import Cells, texts_of
from swarmsift.tables.read.texts import extract
from swarmsift.tables.settings import DateOrder

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
    rf"(?P<day>\d{{1,4}}(?:[/-]|\. ?)\d\d?(?:[/-]|\. ?)\d{{1,4}}|\d{{4}}[/-]\d\d|\d\d?/\d{{4}}|\d{{4}}年\d\d?月\d\d?日"
    rf"|(?:{_DAY}[ ./-]*|\d{{4}}[ /-])?{_MONTH}[ .,/-]*(?:{_DAY}[ ,/-]+)?\d{{2,4}})"
    r"(?:(?:T|,? +|:)(?P<time>\d\d?:\d\d[\d:.]* ?(?:[ap]m)? ?(?:z|utc|gmt|[+-]\d\d:?\d*)?))?$",
    re.IGNORECASE,
)
# For the day, once its separators are spaces and its month's name has three letters.
_PLAIN_FORMATS = ["%Y %m %d", "%Y %m", "%m %Y", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%b %Y", "%d %b %y", "%b %d %y"]
_FORMATS: dict[DateOrder, list[str]] = {
    "dmy": ["%d %m %Y", "%d %m %y"],
    "mdy": ["%m %d %Y", "%m %d %y"],
    "ymd": ["%y %m %d"],
}
FIRST_YEAR, LAST_YEAR = 1700, 2250
YEARS_AHEAD = 5  # A two-digit year later than this is in the last century.
SAMPLE = 20


class Dates(NamedTuple):
    days: np.ndarray  # For each distinct cell, and NaN if it is no date.
    order: DateOrder
    doubtful: np.ndarray  # The distinct cells that another order, which fits as well, reads differently.


def is_date(text: str) -> bool:
    """By its shape alone."""
    return bool(_DATE.match(text))


def looks_like_dates(cells: Cells) -> bool:
    """Whether most cells do, going by a sample."""
    if not cells.is_mostly_words:
        return False
    commonest = np.argsort(-cells.counts * cells.is_word, kind="stable")[: min(SAMPLE, cells.is_word.sum())]
    sample = cells.distinct.take(commonest)
    if sum(map(is_date, texts_of(sample))) <= len(sample) / 2:
        return False
    return bool(np.isnan(_read(sample, None, None).days).mean() < 0.5)


def read_dates(cells: Cells, order: DateOrder | None, usual: DateOrder | None = None) -> Dates:
    """Without an `order`, the one that fits most cells. `usual` settles a tie."""
    texts = pa.array(cells.texts) if isinstance(cells.distinct, np.ndarray) else cells.distinct
    return _read(pc.if_else(cells.is_word, texts, ""), order, usual)


def _read(texts: pa.Array, order: DateOrder | None, usual: DateOrder | None) -> Dates:
    codes, spelt = extract(texts, _DATE, "day")
    shortened = [re.sub(r"([a-z]{3})[a-z]*|(\d)(?:st|nd|rd|th)", r"\1\2", text.lower()) for text in spelt]
    fields = pd.Index([" ".join(re.findall(r"\d+|[a-z]+", text)) for text in shortened], dtype=object)
    plain = _parse(fields, _PLAIN_FORMATS, np.full(len(fields), np.nan))
    readings = {each: _parse(fields, _FORMATS[each], plain) for each in ([order] if order else get_args(DateOrder))}
    most = max(np.isfinite(days).sum() for days in readings.values())
    fitting = [each for each, days in readings.items() if np.isfinite(days).sum() == most]
    if usual in fitting and (usual != "ymd" or len(fitting) == 1):
        fitting = [usual]
    # A short year comes first only in imitation of ISO, with dashes.
    elif len(fitting) > 1 and "ymd" in fitting and not any(text[2:3] == "-" for text in spelt):
        fitting.remove("ymd")
    days = readings[fitting[0]]
    doubtful = np.any([np.abs(readings[each] - days) > 0 for each in fitting], axis=0)
    # "ymd" is also what is stored for dates that show no order of day and month.
    shown = fitting[0] if order or len(fitting) == 1 else "ymd"
    return Dates(days[codes] + _times_of_day(texts), shown, doubtful[codes])


def _parse(fields: pd.Index, formats: list[str], found: np.ndarray) -> np.ndarray:
    days = found.copy()
    for spelling in formats:
        rest = np.isnan(days) & (fields != "")
        if not rest.any():
            break
        dates = pd.to_datetime(fields[rest], format=spelling, errors="coerce")
        if "%y" in spelling:
            dates = dates.where(dates.year <= date.today().year + YEARS_AHEAD, dates - pd.DateOffset(years=100))
        days[rest] = _days(dates.where((dates.year >= FIRST_YEAR) & (dates.year <= LAST_YEAR)).tz_localize("UTC"))
    return days


def _times_of_day(texts: pa.Array) -> np.ndarray:
    codes, spelt = extract(texts, _DATE, "time")
    times = pd.Index([time.upper() or "00:00" for time in spelt])
    stamps = "1970-01-01 " + times.str.replace(r"^(\d):", r"0\1:", regex=True)
    return _days(pd.to_datetime(stamps, format="mixed", errors="coerce", utc=True))[codes]


def _days(dates: pd.DatetimeIndex) -> np.ndarray:
    return ((dates - pd.Timestamp("1970-01-01", tz="UTC")) / pd.Timedelta(days=1)).to_numpy(float)
