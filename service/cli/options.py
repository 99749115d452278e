"""Command-line options made from the settings model, so that each is defined once."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from swarmsift.sections import Section, fields_by_key


def with_settings(section: type[Section], but: str = "") -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command one option for each setting. They arrive in `**options`, as None when not given."""
    # A section's docstring is its heading in the help.
    owners = [base for base in reversed(section.__mro__) if issubclass(base, Section)]
    options = {
        name: _parameter(name, field, owner.__doc__)
        for owner in reversed(owners)
        for name, field in fields_by_key(owner).items()
        if field.description and name != but
    }

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        *own, _ = inspect.signature(command).parameters.values()
        parameters = [*own, *(options[name] for name in fields_by_key(section) if name in options)]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return decorate


def _parameter(name: str, field: FieldInfo, heading: str | None) -> inspect.Parameter:
    kind = _option_type(field)
    extra = field.json_schema_extra
    shows_default = field.default or (field.default == 0 and kind is str)
    option = typer.Option(
        help=field.description,
        metavar=str(extra["metavar"]) if isinstance(extra, dict) and extra["metavar"] else None,
        show_default=str(field.default) if shows_default else False,
        rich_help_panel=heading,
    )
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
    )


def _option_type(field: FieldInfo) -> Any:
    """Numbers arrive as text too: the settings model checks them, and words every error in one way."""
    if get_origin(field.annotation) in (list, dict):
        return list[str]
    return bool if bool in (field.annotation, *get_args(field.annotation)) else str
