"""The settings that say how a file is read, and what its columns are."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator

from swarmsift.sections import Section, Text, Texts, option

DateOrder = Literal["dmy", "mdy", "ymd"]


def _separator(mark: str) -> str:
    mark = {"tab": "\t", "\\t": "\t", "space": " "}.get(mark.lower(), mark)
    if len(mark) != 1 or mark in '"\r\n':
        raise ValueError("give one character other than a quote, or tab, or space.")
    return mark


def _lines(entries: list[str]) -> list[str]:
    lines = [line.strip() for entry in entries for line in entry.split(",")]
    if not all(re.fullmatch(r"\d{1,6}(-\d{1,6})?|\d{7}", line) for line in lines):
        raise ValueError("give line numbers, such as 2 or 1-3,400.")
    return lines


class FileSettings(Section):
    """How a file becomes rows and columns."""

    names: Texts = option([], "NAME,...", "Names for all the columns, in order.")
    header: bool | None = option(None, None, "Whether the first row holds names. Detected by default.")
    decimal: Literal[".", ","] | None = option(None, "MARK", "The decimal mark. Detected by default.")
    separator: Annotated[str, AfterValidator(_separator)] | None = option(
        None, "MARK", "What separates the fields: a character, tab or space. Detected by default."
    )
    sheet: Text | None = option(None, "NAME", "A workbook's sheet, by name or number. By default, the target's.")
    skip_lines: Annotated[Texts, AfterValidator(_lines)] = option([], "N,N-M", "Lines of the file to leave out.")
    date_order: DateOrder | None = option(None, "dmy|mdy|ymd", "How to read 01/02/2024. Detected by default.")

    def skipped_lines(self) -> set[int]:
        spans = [entry.split("-") for entry in self.skip_lines]
        return {line for span in spans for line in range(int(span[0]), int(span[-1]) + 1)}


class EvaluationSettings(FileSettings):
    """For a new labelled table."""

    by: Texts = option([], "COL,...", "Give the results for each subgroup of these columns. By default, the study's.")


class TableSettings(FileSettings):
    """What each column is, and what it is for."""

    target: Text | None = option(None, "COL", "The column to predict.")
    task: Literal["classification", "regression"] | None = option(
        None, "KIND", "classification or regression. Detected by default."
    )
    positive: Texts = option([], "LABEL,...", "The positive class. All other labels become the negative one.")
    groups: Text | None = option(None, "COL", "Rows that share this column's value stay in one fold.")
    independent: bool = option(False, None, "Rows are separate cases, however alike. Only --groups links them.")
    time: Text | None = option(None, "COL", "Dates or numbers that order the rows. Models are tested on later rows.")
    sites: Text | None = option(None, "COL", "Each outer fold leaves out the rows of one value of this column.")
    weights: Text | None = option(None, "COL", "How much each row counts, in fitting and in every figure.")
    duration: Text | None = option(None, "COL", "How long each row was followed. The target is then the event.")
    horizon: float | None = option(None, "X", "With --duration, predict the risk by this time, in its unit.", gt=0)
    by: Texts = option([], "COL,...", "Give the results for each subgroup of these columns too.")
    reference: Texts = option([], "COL,...", "Compare the model with a basic one on these columns.")
    drop: Texts = option([], "COL,...", "Columns to leave out.")
    keep: Texts = option([], "COL,...", "Columns that every subset must hold.")
    categorical: Texts = option([], "COL,...", "Columns to read as categories.")
    numeric: Texts = option([], "COL,...", "Columns to read as numbers, dates as days. Any word is a gap.")
    missing: Texts = option([], "COL=VALUE", "A value that stands for a gap. Without COL=, in every column.")
    not_missing: Texts = option([], "COL=VALUE", "A value that only looks like a gap: NA, -999. COL= is optional.")
