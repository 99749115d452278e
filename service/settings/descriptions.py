"""A setting in words, for `--help` and for the Python functions' docstrings."""

from pydantic.fields import FieldInfo

# Where the default depends on the table or the machine, the description itself ends with it.
OWN_DEFAULT = " By default"


def describe_setting(field: FieldInfo, with_default: bool = True) -> str:
    description = field.description or ""
    if not with_default:
        return description.partition(OWN_DEFAULT)[0]
    if OWN_DEFAULT in description or field.default in (None, "", [], {}) or field.default is False:
        return description
    return f"{description}{OWN_DEFAULT} {'on' if field.default is True else field.default}."
