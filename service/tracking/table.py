"""What MLflow may know of a study's table: a digest, the columns and the size, but no row."""

from __future__ import annotations

import hashlib
import json
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import BaseModel

from swarmsift.storage.study_folder import StudyFolder

if TYPE_CHECKING:
    from swarmsift.trainables.problem import Problem

DIGEST_LENGTH = 16


class TableSummary(BaseModel):
    digest: str
    rows: int
    columns: dict[str, str]  # Each one's type, by MLflow's name for it.

    @classmethod
    def of_folder(cls, folder: StudyFolder) -> Self:
        """The digest is of the cleaned table, whole. MLflow's own would cover only the first 10,000 rows."""
        schema = folder.read_schema()
        texts = [schema.labels, {column.name: column.categories for column in schema.columns}]
        digest = hashlib.sha256(json.dumps(texts, sort_keys=True).encode())
        with np.load(folder.table_file) as stored:
            for name in sorted(stored):
                digest.update(stored[name].tobytes())
        types = {"number": "double", "category": "string", "target": "string" if schema.classes else "double"}
        columns = {column.name: types[column.kind] for column in schema.columns if column.kind in types}
        return cls(digest=digest.hexdigest()[:DIGEST_LENGTH], rows=schema.rows, columns=columns)

    @classmethod
    def of_problem(cls, problem: Problem) -> Self:
        from pandas.util import hash_pandas_object

        features = problem.features
        digest = hashlib.sha256(hash_pandas_object(features, index=False).to_numpy().tobytes())
        digest.update(np.asarray(problem.target.labels).tobytes())
        columns = {str(name): "string" if dtype.kind == "O" else "double" for name, dtype in features.dtypes.items()}
        return cls(digest=digest.hexdigest()[:DIGEST_LENGTH], rows=len(features), columns=columns)
