"""Fills the templates. Every value is escaped, and control characters are spelt out."""

from base64 import b64encode
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from swarmsift.report import families, panels, sources, words
from swarmsift.report.names import labels, listed, short
from swarmsift.study import conclusions
from swarmsift.text import printable


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def table_name(data: str) -> str:
    """Without the folders, which are no business of whoever gets the report."""
    return short(Path(data).name)


def svg_address(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg).decode()}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("swarmsift.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        words=words, families=families, panels=panels, conclusions=conclusions, cited_in=sources.cited_in
    )
    environment.filters.update(
        short=short,
        listed=listed,
        labels=labels,
        percent=lambda share: f"{share:.0%}" if share == 1 or share < 0.995 else f"{min(share, 0.999):.1%}",
        svg_address=lambda svg: svg_address(svg.encode()),
    )
    return environment
