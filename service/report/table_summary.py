"""How a table was read, in words."""

import json

from swarmsift.errors import listing
from swarmsift.report.layout import left_out
from swarmsift.tables.schema import WHY_LEFT_OUT, Schema


def describe_schema(schema: Schema) -> list[str]:
    """All that `swarmsift inspect` prints."""
    return [*describe_table(schema), "", *_columns(schema)]


def schema_as_json(schema: Schema) -> str:
    return json.dumps(schema.model_dump() | {"notes": [note.text for note in schema.notes]}, indent=2)


def describe_table(schema: Schema) -> list[str]:
    numbers, categories = len(schema.named("number")), len(schema.named("category"))
    lines = [
        f"{schema.rows:,} rows, {numbers + categories:,} features ({numbers:,} numeric, {categories:,} categorical)."
    ]
    if schema.classes:
        counts = listing([f"{name} ({count:,})" for name, count in schema.classes.items()], 15)
        positive = f" The positive class is {schema.positive}." if schema.positive else ""
        lines.append(f"Target {schema.named('target')[0]}: {counts}.{positive}")
    elif schema.task == "regression":
        lines.append(f"Target {schema.named('target')[0]}: a quantity.")
    if schema.left_out:
        hint = " To use one, see --numeric and --categorical." if schema.named("identifier", "text", "date") else ""
        lines.append(f"Left out: {left_out(schema.left_out)}.{hint}")
    return lines + [note.text for note in schema.notes]


def _columns(schema: Schema) -> list[str]:
    width = min(max(len("column"), *(len(column.name) for column in schema.columns)), 40)
    lines = [f"{'column':{width}}  {'kind':10}  {'gaps':>7}  {'values':>7}"]
    for column in schema.columns:
        remark = "left out" if column.kind in WHY_LEFT_OUT else listing(column.categories, 5)
        lines.append(
            f"{column.name:{width}}  {column.kind:10}  {column.gaps:7,}  {column.distinct:7,}  {remark}".rstrip()
        )
    return lines
