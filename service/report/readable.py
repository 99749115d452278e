"""Records that read as their commands print them, when they are printed or shown in a notebook."""

from html import escape

from swarmsift.explanation.record import Explanation
from swarmsift.report.evaluation_summary import describe_evaluation
from swarmsift.report.explanation_summary import describe_explanation
from swarmsift.report.standings import describe_standings
from swarmsift.report.table_summary import describe_schema
from swarmsift.storage.comparison import Comparison
from swarmsift.study.result import Evaluation
from swarmsift.tables.schema import Schema
from swarmsift.text import printable


class _Readable:
    def _lines(self) -> list[str]:
        raise NotImplementedError

    def __str__(self) -> str:
        return printable("\n".join(self._lines()))

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"


class ReadableSchema(_Readable, Schema):
    def _lines(self) -> list[str]:
        return describe_schema(self)


class ReadableEvaluation(_Readable, Evaluation):
    def _lines(self) -> list[str]:
        return describe_evaluation(self)


class ReadableExplanation(_Readable, Explanation):
    def _lines(self) -> list[str]:
        return describe_explanation(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Explanation) and dict(self) == dict(other)


class ReadableComparison(_Readable, Comparison):
    def _lines(self) -> list[str]:
        return describe_standings(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Comparison) and dict(self) == dict(other)
