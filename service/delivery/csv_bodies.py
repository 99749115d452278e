"""The one use of a private part of MLflow, whose version the model's requirements pin.

Its server reads a CSV body with pandas' guesses, before any model sees it, and has no setting or hook for that.
The identifier 007 becomes 7, the codes 250.0 and 250.00 become one, and the answer "None" becomes a gap.
"""

import io
import sys
from pathlib import Path
from typing import Any, TextIO

import pandas as pd
from mlflow import MlflowException

from swarmsift.tables.names import caseless


def read_csv_bodies_as_text(names: list[str]) -> None:
    """Only in a scoring server, and only for a model whose signature has these columns."""
    server: Any = sys.modules.get("mlflow.pyfunc.scoring_server")
    parse_for_others = getattr(server, "parse_csv_input", None)
    if parse_for_others is None:
        return

    def parse_csv_input(csv_input: str | TextIO, schema: Any = None) -> pd.DataFrame:
        if schema is None or schema.input_names() != names:
            return parse_for_others(csv_input, schema)
        body = Path(csv_input).read_text(encoding="utf-8") if isinstance(csv_input, str) else csv_input.read()
        return _text_frame(body, names)

    server.parse_csv_input = parse_csv_input


def _text_frame(body: str, names: list[str]) -> pd.DataFrame:
    """Each cell as written, under the signature's spelling of its column's name."""
    body = body.strip("\r\n")
    has_one_column = "," not in body.partition("\n")[0]  # Then a blank line is a row with a gap.
    try:
        # With a header, pandas would take the first cell of a row that is too long for its index.
        cells = pd.read_csv(
            io.StringIO(body), header=None, dtype=str, na_filter=False, skip_blank_lines=not has_one_column
        )
    except ValueError as error:
        raise MlflowException.invalid_parameter_value(f"Cannot read the request as CSV: {error}") from None
    spelling = {caseless(name): name for name in names}
    header = pd.Index([spelling.get(caseless(name), name) for name in cells.iloc[0]])
    rows = cells.iloc[1:].set_axis(header, axis=1).reset_index(drop=True)
    return rows.loc[:, ~header.duplicated()]  # As in a file, a name means the first column that has it.
