"""One split of the table, ready for a model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from swarmsift.trainables.preparation import CodedTable, ColumnKind, Part, Preparation, fit_step
from swarmsift.trainables.target import Classes, Target

# A column is shifted if it lies this many times further from 0 than it is wide.
FAR = 100
# The steps copy their input several times, so a large table is prepared a few features at a time.
# With many rows it is one at a time, since NumPy is slow to sum a few columns side by side.
CELLS_AT_ONCE, MANY_ROWS = 2_000_000, 100_000


@dataclass(frozen=True)
class PreparedFold:
    """The tables are float32, with a row for each encoded column."""

    train: np.ndarray
    test: np.ndarray
    column_feature: np.ndarray
    column_kind: np.ndarray
    target: Target  # Of the training rows, which number only the classes that they hold.
    test_target: Target
    seed: int
    # Taken from each column that lies so far from 0 that float32 would lose its spread, as raw timestamps do.
    offsets: np.ndarray | float = 0.0
    subjects: np.ndarray | None = None  # Of the training rows. By default, each is its own.

    @property
    def n_classes(self) -> int:
        """For classifiers: how many the training rows hold."""
        assert isinstance(self.target, Classes)
        return self.target.n_classes

    def columns_of(self, mask: np.ndarray) -> np.ndarray:
        """The columns of the features in `mask`."""
        return mask[self.column_feature].nonzero()[0]

    def restored(self, table: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Some columns of `train` or `test`, as a scikit-learn estimator takes them."""
        return np.ascontiguousarray(table[columns].T, float) + np.broadcast_to(self.offsets, len(table))[columns]

    def by_feature(self, values: np.ndarray) -> np.ndarray:
        """For each feature, the largest value among its columns."""
        largest = np.full(self.column_feature.max() + 1, -np.inf)
        np.maximum.at(largest, self.column_feature, values)
        return largest


class _Columns(NamedTuple):
    """What one part gave for some features. The fields are those of a `PreparedFold`."""

    place: int
    train: np.ndarray
    test: np.ndarray
    feature: np.ndarray
    kind: np.ndarray
    offsets: np.ndarray


def prepare_fold(
    table: CodedTable, target: Target, preparation: Preparation, train: np.ndarray, test: np.ndarray, seed: int
) -> PreparedFold:
    """Runs the steps on plain arrays, which is several times faster than a `ColumnTransformer` on a frame."""
    from sklearn import config_context

    train_target, n_features = target.for_training(train), len(table.names)
    n_rows = len(train) + len(test)
    width = 1 if n_rows > MANY_ROWS else CELLS_AT_ONCE // n_rows
    prepared: list[_Columns] = []
    with config_context(skip_parameter_validation=True, transform_output="default", enable_metadata_routing=False):
        for start in range(0, n_features, width):
            features = np.arange(start, min(start + width, n_features))
            prepared += _prepare_features(table, features, train_target, preparation, train, test)
    prepared.sort(key=lambda columns: columns.place)
    return PreparedFold(
        train=np.concatenate([columns.train for columns in prepared]),
        test=np.concatenate([columns.test for columns in prepared]),
        column_feature=np.concatenate([columns.feature for columns in prepared]),
        column_kind=np.concatenate([columns.kind for columns in prepared]),
        target=train_target,
        test_target=target.take(test),
        seed=seed,
        offsets=np.concatenate([columns.offsets for columns in prepared]),
    )


def _prepare_features(
    table: CodedTable,
    features: np.ndarray,
    train_target: Target,
    preparation: Preparation,
    train: np.ndarray,
    test: np.ndarray,
) -> Iterator[_Columns]:
    helpers = [table.names.index(name) for name in preparation.impute_by.values()]
    inputs = np.union1d(features, np.array(helpers, int))
    training, test_values = table.cut(train, inputs), table.cut(test, inputs).values
    for part in preparation.parts(training, train_target, np.isin(inputs, features)):
        columns = _run(part, training.values[:, part.inputs], train_target, test_values[:, part.inputs]).T
        offsets = _offsets(columns[:, : len(train)]) if part.kind == ColumnKind.NUMBER else np.zeros(len(columns))
        sides = np.hsplit(columns - offsets[:, None], [len(train)])
        train_side, test_side = (np.ascontiguousarray(side, np.float32) for side in sides)
        owners = inputs[_owners(part, len(columns))]
        yield _Columns(part.place, train_side, test_side, owners, np.full(len(columns), part.kind), offsets)


def _run(part: Part, train: np.ndarray, target: Target, test: np.ndarray) -> np.ndarray:
    """The training rows, and under them the test rows."""
    from sklearn.impute import SimpleImputer

    train, test = np.ascontiguousarray(train), np.ascontiguousarray(test)
    for step in part.steps:
        if isinstance(step, SimpleImputer) and not (np.isnan(train).any() or np.isnan(test).any()):
            continue
        train = fit_step(step, train, target)
        test = step.transform(test) if len(test) else train[:0]
    return np.vstack([train, test]) * part.weight


def _owners(part: Part, width: int) -> np.ndarray:
    """The feature of each of a fitted part's columns."""
    if part.helped:
        return part.inputs[:1]
    if part.kind == ColumnKind.LEVEL:
        encoder = part.steps[-1]
        return part.inputs.repeat([min(len(seen), encoder.max_categories) for seen in encoder.categories_])
    return part.inputs.repeat(width // len(part.inputs))


def _offsets(train: np.ndarray) -> np.ndarray:
    first = train[np.arange(len(train)), np.isnan(train).argmin(axis=1)]
    spread = np.fmax.reduce(train, axis=1) - np.fmin.reduce(train, axis=1)
    return np.where(np.abs(first) > FAR * spread, first, 0)
