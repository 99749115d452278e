"""Command-line options made from the settings model, so that each is defined once."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from swarmsift.cli.help import HEADING_OF
from swarmsift.sections import Section, fields_by_key
from swarmsift.settings.descriptions import describe_setting


def with_settings(
    section: type[Section], but: str = "", stored: bool = False
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command one option for each setting. They arrive in `**options`, as None when not given.

    With `stored`, one that is left out is the study's own, so no default is shown.
    """
    fields = {name: field for name, field in fields_by_key(section).items() if field.description and name != but}
    order = [*HEADING_OF, *fields]
    options = [_parameter(name, fields[name], stored) for name in sorted(fields, key=order.index)]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        *own, _ = inspect.signature(command).parameters.values()
        parameters = [*own, *options]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return decorate


def _parameter(name: str, field: FieldInfo, stored: bool) -> inspect.Parameter:
    extra = field.json_schema_extra
    option = typer.Option(
        help=describe_setting(field, with_default=not stored),
        metavar=str(extra["metavar"]) if isinstance(extra, dict) and extra["metavar"] else None,
        show_default=False,
        rich_help_panel=HEADING_OF.get(name),
    )
    annotation = Annotated[_option_type(field) | None, option]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _option_type(field: FieldInfo) -> Any:
    """Numbers arrive as text too: the settings model checks them, and words every error in one way."""
    if get_origin(field.annotation) in (list, dict):
        return list[str]
    return bool if bool in (field.annotation, *get_args(field.annotation)) else str
