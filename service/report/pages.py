"""Fills the templates. Every value is escaped, and control characters are spelt out."""

from base64 import b64encode
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from swarmsift.report import families, panels, sources, words
from swarmsift.report.names import labels, listed, short
from swarmsift.report.topic import Section
from swarmsift.study import conclusions
from swarmsift.study.result import Result
from swarmsift.text import printable


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def render_section(section: Section, result: Result) -> str:
    values = {"result": result, "scale": words.scale_of(result), "figures": section.figures, **section.values}
    return render("section.html", title=section.title, body=render(section.template, **values))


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
        percent=words.percent,
        svg_address=lambda svg: svg_address(svg.encode()),
    )
    return environment
