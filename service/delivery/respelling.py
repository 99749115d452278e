"""A first step of stock parts, for those who load the pipeline with `mlflow.sklearn.load_model`.

The pipeline knows a category by its text, and pandas gives True, 3 or None where a file has True, 3 or nothing.
Left like that, each would be an unseen category, and the whole column would be ignored.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from swarmsift.delivery.model import RESPELL
from swarmsift.tables.new_rows import read_new_rows
from swarmsift.tables.read.numbers import to_number
from swarmsift.tables.schema import Column, Schema
from swarmsift.tables.settings import FileSettings

UNSEEN = "(unseen category)"


def with_respelling(pipeline: Pipeline, schema: Schema, inputs: list[str]) -> Pipeline:
    columns = [column for column in schema.columns if column.name in inputs]
    spellings = {column.name: _spellings(column, schema) for column in columns if column.kind == "category"}
    as_floats = StandardScaler(with_mean=False, with_std=False)  # Else a None would not be marked as a gap.
    parts = [("numbers", as_floats, [name for name in inputs if name not in spellings])]
    if spellings:
        lookup = FunctionTransformer(_lookup(spellings).transform, feature_names_out="one-to-one")
        parts.append(("categories", lookup, list(spellings)))
    step = ColumnTransformer(parts, verbose_feature_names_out=False).set_output(transform="pandas")
    step.fit(pd.DataFrame(np.nan, index=[0], columns=inputs))
    return Pipeline([(RESPELL, step), *pipeline.steps])


def _spellings(column: Column, schema: Schema) -> dict[Any, Any]:
    """For each value that a frame may hold, the category that `predict` reads in it, or NaN for a gap."""
    texts = [*column.categories, *column.missing]
    numbers = [to_number(text, schema.decimal) for text in texts]
    spellings: dict[Any, Any] = {}
    # To a dict, True is 1 and False is 0.
    for values in ([True, False], [0.0, 1.0, *filter(np.isfinite, numbers)], [*texts, "", None]):
        frame = pd.DataFrame({column.name: values})
        read = read_new_rows(frame, FileSettings(), schema, [column.name], labelled=False).features[column.name]
        is_known = read.isin(column.categories) | read.isna()
        spellings |= {value: text for value, text, known in zip(values, read, is_known, strict=True) if known}
    return spellings | {np.nan: spellings[None]}  # An encoder needs NaN to come last.


def _lookup(spellings: dict[str, dict[Any, Any]]) -> Pipeline:
    """One encoder marks each value's place in a list, and another reads the text at that place.

    A value that is in no list gets a warning and no mark, which stands for the dropped category.
    """
    blank = pd.DataFrame(np.nan, index=[0], columns=list(spellings), dtype=object)
    as_objects = SimpleImputer(strategy="constant", fill_value=np.nan, keep_empty_features=True)
    values = _encoder([list(own) for own in spellings.values()], handle_unknown="warn")
    texts = _encoder([[UNSEEN, *own.values()] for own in spellings.values()], drop="first")
    return make_pipeline(as_objects.fit(blank), values, FunctionTransformer(texts.inverse_transform))


def _encoder(categories: list[list[Any]], **options: str) -> OneHotEncoder:
    """`fit` would refuse categories that repeat, or that cannot be sorted."""
    places = [np.arange(len(own)) for own in categories]
    encoder = OneHotEncoder(categories=places, **options).fit(np.zeros((1, len(categories)), int))
    encoder.categories_ = [np.array(own, dtype=object) for own in categories]
    return encoder
