"""Tables that come with scikit-learn, to try swarmsift on."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from swarmsift.tables.read.rows import Row


class Sample(NamedTuple):
    loader: str
    target: str
    options: tuple[tuple[str, bool], ...] = ()

    def rows(self) -> list[Row]:
        from sklearn import datasets

        table = getattr(datasets, self.loader)(**dict(self.options))
        rows = [[*map(str, table.feature_names), self.target]]
        for values, label in zip(table.data.tolist(), table.target, strict=True):
            rows.append([*map(repr, values), str(table.target_names[label] if "target_names" in table else label)])
        return list(enumerate(rows, start=1))


SAMPLES = {
    "wdbc": Sample("load_breast_cancer", "diagnosis"),
    "wine": Sample("load_wine", "cultivar"),
    "iris": Sample("load_iris", "species"),
    "diabetes": Sample("load_diabetes", "progression", (("scaled", False),)),
}
