"""Tables that come with scikit-learn, to try swarmsift on."""

from typing import NamedTuple


class BundledTable(NamedTuple):
    loader: str
    target: str
    options: dict[str, bool]

    def rows(self) -> list[tuple[int, list[str]]]:
        from sklearn import datasets

        table = getattr(datasets, self.loader)(**self.options)
        rows = [[*map(str, table.feature_names), self.target]]
        for values, label in zip(table.data.tolist(), table.target, strict=True):
            rows.append([*map(repr, values), str(table.target_names[label] if "target_names" in table else label)])
        return list(enumerate(rows, start=1))


SAMPLES = {
    "wdbc": BundledTable("load_breast_cancer", "diagnosis", {}),
    "wine": BundledTable("load_wine", "cultivar", {}),
    "iris": BundledTable("load_iris", "species", {}),
    "diabetes": BundledTable("load_diabetes", "progression", {"scaled": False}),
}
