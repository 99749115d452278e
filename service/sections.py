"""What every group of settings is built from."""

from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.fields import FieldInfo

from swarmsift.errors import InputError, suggest

M = TypeVar("M", bound=BaseModel)


def _text(value: Any) -> Any:
    # A header-less file's columns and many labels are numbers, which people write without quotes.
    return str(value) if isinstance(value, int | float | Path) else value


def _texts(value: Any) -> Any:
    return [_text(item) for item in value] if isinstance(value, list | tuple) else [_text(value)]


Text = Annotated[str, BeforeValidator(_text)]
Texts = Annotated[list[str], BeforeValidator(_texts)]


def option(default: Any, metavar: str | None, description: str, **limits: Any) -> Any:
    """A setting that is also a command-line option."""
    return Field(default, description=description, json_schema_extra={"metavar": metavar}, **limits)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, serialize_by_alias=True)

    @classmethod
    def of(cls, values: dict[str, Any]) -> Self:
        return validated(cls, {key: value for key, value in values.items() if value is not None})


def fields_by_key(model: type[BaseModel]) -> dict[str, FieldInfo]:
    """By the name that users write."""
    return {field.alias or name: field for name, field in model.model_fields.items()}


def validated(model: type[M], values: dict[str, Any], prefix: str = "") -> M:
    """The model, or an `InputError` about the first fault."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A misspelt key also makes a required one go missing, and is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    key = str(fault["loc"][0])
    if fault["type"] == "extra_forbidden":
        raise InputError(f"Unknown setting {prefix + key!r}. {suggest(key, fields_by_key(model))}")
    if fault["type"] == "missing":
        raise InputError(f"The setting {prefix + key!r} is missing.")
    if fault["type"] == "value_error":
        raise InputError(f"Bad value for {prefix + key!r}: {fault['ctx']['error']}")
    wanted = fault["msg"].partition(", unable to")[0]  # The rest only says the same again.
    given = repr(fault["input"])
    if "\n" in given:  # Such as a column's values, given in place of its name.
        given = f"this {type(fault['input']).__name__}"
    raise InputError(f"Bad value for {prefix + key!r}: {wanted}, not {given}.")
