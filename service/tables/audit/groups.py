"""Which rows must stay in one fold."""

import shlex
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from swarmsift.errors import listing
from swarmsift.tables.audit.copies import find_copies, row_hashes
from swarmsift.tables.audit.identifiers import Hint, counts_cases, name_hint
from swarmsift.tables.audit.likeness import Sample, Variable
from swarmsift.tables.audit.near_copies import find_near_copies
from swarmsift.tables.audit.subjects import Key, find_subjects, keys_of
from swarmsift.tables.read.columns import FEW_VALUES
from swarmsift.tables.read.options import ColumnOptions
from swarmsift.tables.read.table import Table
from swarmsift.tables.schema import FEATURES, Note

SAMPLE_ROWS, SAMPLE_FEATURES = 50_000, 100  # That the search for subjects looks at.

NAME_THEM = "name a column that marks them in --groups"
DOUBT = (
    "{} are so alike that they may be repeats of one subject, and the estimate would then be far too good. If they "
    "are, {}. If each row is a case of its own, add --independent."
)


@dataclass
class Grouping:
    groups: np.ndarray  # A number for each row.
    columns: list[str] = field(default_factory=list)  # Those that link rows.
    notes: list[Note] = field(default_factory=list)
    doubt: str | None = None  # A question that changes the estimate, and that only the user can answer.

    def link(self, key: np.ndarray, reason: str, *columns: str) -> None:
        if repeated := repeated_rows(key):
            self.groups = link_rows([self.groups, key])
            self.columns += columns
            self.notes.append(Note(f"{repeated:,} rows {reason}; each such set stays in one fold."))


def group_rows(
    table: Table, ranks: dict[str, np.ndarray], labels: np.ndarray, options: ColumnOptions, independent: bool
) -> Grouping:
    """By identifiers, by copies, and then by what the rows show. A column found to name subjects is no feature."""
    grouping = Grouping(np.arange(len(labels)))
    identifiers = [] if independent else table.named("identifier")
    named = [name for name in identifiers if name != table.row_names]  # Stacked tables repeat their row names.
    keys = {name: ranks[name] for name in named + table.named("groups")}
    for name in _compatible(keys, options.groups, grouping.notes):
        grouping.link(ranks[name], f"share a value of column {name!r}", name)
    if options.groups and not repeated_rows(keys[options.groups]):  # It may name only each subject's first row.
        filled = np.cumsum(keys[options.groups] >= 0) - 1
        grouping.link(filled, f"share a value of column {options.groups!r} filled downwards", options.groups)
    features = [ranks[name] for name in table.named(*FEATURES)]
    grouping.link(find_copies(row_hashes(features, len(labels)), features), "are copies")
    if independent or not np.ptp(labels):
        return grouping
    sample = _sample(grouping, table, ranks, labels)
    if _link_by_key(grouping, table, ranks, sample, options):
        sample = _sample(grouping, table, ranks, labels)
    if not grouping.doubt:
        _link_near_copies(grouping, sample)
    if options.groups:  # That is the answer to any doubt.
        grouping.doubt = None
    return grouping


def _sample(grouping: Grouping, table: Table, ranks: dict[str, np.ndarray], labels: np.ndarray) -> Sample:
    """One row of each group, since rows that are linked already prove nothing. A file may be sorted by its target."""
    rows = np.random.default_rng(0).permutation(np.unique(grouping.groups, return_index=True)[1])[:SAMPLE_ROWS]
    names = np.random.default_rng(0).permutation(table.named(*FEATURES))[:SAMPLE_FEATURES].tolist()
    features = {}
    for name in names:
        values = ranks[name][rows]
        features[name] = Variable(values, is_ordered=table.columns[name].kind == "number", gaps=values < 0)
    return Sample(rows, Variable(labels[rows], labels.dtype.kind == "f"), features)


def _link_by_key(
    grouping: Grouping, table: Table, ranks: dict[str, np.ndarray], sample: Sample, options: ColumnOptions
) -> bool:
    suspects = sorted(ranks.keys() - {*grouping.columns, *options.categorical, *options.numeric, options.time})
    keys = (key for name in suspects for key in keys_of(name, table.values[name], ranks[name]))
    finding = find_subjects(keys, sample)
    if finding is None:
        return False
    key = finding.key
    described = " and ".join(map(repr, key.columns)) + key.derivation
    if not finding.is_certain or _collapses(grouping.groups, key.codes, is_person=True):
        remedy = NAME_THEM if key.derivation else f"add --groups {shlex.quote(key.columns[0])}"
        grouping.doubt = DOUBT.format(f"Rows that share a value of {described}", remedy)
        return False
    grouping.link(key.codes, f"look like repeats of one subject, by {described} (see --independent)", *key.columns)
    _mark_as_identifier(table, key, options)
    return True


def _link_near_copies(grouping: Grouping, sample: Sample) -> None:
    found = find_near_copies(sample)
    if found is None:
        return
    if not found.is_certain or len(sample.rows) <= grouping.groups.max():  # A sample says nothing of the other rows.
        grouping.doubt = DOUBT.format("Sets of nearly equal rows", NAME_THEM)
        return
    codes = np.full(len(grouping.groups), -1)
    codes[sample.rows] = found.clusters
    grouping.link(codes, "nearly copy one another, as repeats of one subject do (see --independent)")


def _mark_as_identifier(table: Table, key: Key, options: ColumnOptions) -> None:
    """A subject's name or serial number predicts nothing for new subjects. Its height does, and stays."""
    column, values = table.columns[key.columns[0]], table.values[key.columns[0]]
    if len(key.columns) > 1 or column.name in options.keep or column.kind in ("date", "groups"):
        return
    if values.is_text or name_hint(column.name) or counts_cases(values.distinct):
        column.kind, column.categories = "identifier", []


def repeated_rows(key: np.ndarray) -> int:
    sizes = np.bincount(key[key >= 0])
    return int(sizes[sizes > 1].sum())


def _compatible(keys: dict[str, np.ndarray], chosen: str | None, notes: list[Note]) -> list[str]:
    """The identifiers that can all stay whole. Patients who each see several doctors would else link every row.

    The `chosen` column always stays. The rest are tried by the clearest name, then by most values.
    """
    held: list[str] = []
    repeating = [name for name, key in keys.items() if repeated_rows(key)]
    for name in sorted(repeating, key=lambda name: (name != chosen, -name_hint(name), -keys[name].max(), name)):
        if held and _collapses(link_rows([keys[other] for other in held]), keys[name], name_hint(name) == Hint.PERSON):
            text = (
                f"Rows that share a value of column {name!r} may be in different folds: with {listing(held)} it "
                "would leave too few groups to split. To put it first, name it in --groups."
            )
            notes.append(Note(text))
        else:
            held.append(name)
    return held


def _collapses(groups: np.ndarray, key: np.ndarray, is_person: bool) -> bool:
    """Whether the two cross so much that together they split far worse than either does alone."""
    before, alone, both = (np.bincount(link_rows(keys)) for keys in ([groups], [key], [groups, key]))
    if len(key) - both.max() < (len(key) - max(before.max(), alone.max())) / 2:
        return True
    # Fewer folds are a fair price for keeping patients whole, but not for a coarser unit such as their doctors.
    return not is_person and len(both) < min(FEW_VALUES, len(alone)) and len(alone) < len(before)


def link_rows(keys: list[np.ndarray]) -> np.ndarray:
    """A group number for each row, such that rows sharing any key are together. A key of -1 links nothing."""
    count = len(keys[0])
    rows, partners = [], []
    for key in keys:
        _, first, inverse = np.unique(key, return_index=True, return_inverse=True)
        rows.append(np.arange(count))
        partners.append(np.where(key >= 0, first[inverse], rows[-1]))
    edges = np.concatenate(rows), np.concatenate(partners)
    return connected_components(coo_array((np.ones(len(edges[0])), edges), (count, count)), directed=False)[1]
