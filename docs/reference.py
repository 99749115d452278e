"""The generated parts of cli.md and api.md, as Markdown."""

import inspect
import re

import typer
from pydantic import BaseModel

import swarmsift
from swarmsift.cli.app import app
from swarmsift.cli.help import HEADINGS

TUNE_SEARCHERS = ["PSOSearcher", "GASearcher", "GOASearcher"]


def command_reference():
    """A section for each command. An option that it shares with `run` is described under `run` alone."""
    commands = typer.main.get_command(app).commands
    rows_of_run = {_row(option) for option in commands["run"].params if _heading(option)}
    lines = ["## Each command"]
    for name, command in commands.items():
        arguments = [_argument(one) for one in command.params if one.param_type_name == "argument"]
        shared = [one for one in command.params if name != "run" and _row(one) in rows_of_run]
        own = [one for one in command.params if one not in shared]
        lines += ["", f"### {name}", "", "```text", " ".join(["swarmsift", name, *arguments, "[OPTIONS]"]), "```"]
        lines += ["", _escaped(inspect.cleandoc(command.help)), *_tables(own)]
        if shared:
            flags = ", ".join(f"`{option.opts[0]}`" for option in shared)
            lines += ["", f"It also takes these options of [`run`](#run): {flags}."]
        if command.epilog:
            lines += ["", "```sh", inspect.cleandoc(command.epilog), "```"]
    return "\n".join(lines)


def python_reference():
    """All that `swarmsift` exports: the functions, and then the classes. Then what is public in its sub-packages."""
    exported = {f"swarmsift.{name}": getattr(swarmsift, name) for name in swarmsift.__all__}
    functions = [path for path, value in exported.items() if not inspect.isclass(value)]
    lines = ["## Functions"]
    for path in sorted(functions, key=lambda path: inspect.getsourcelines(exported[path])[1]):
        lines += _autodoc("function", path)
    lines += ["## Classes"]
    for path, value in exported.items():
        if inspect.isclass(value):
            lines += _class(path, value)
    lines += _autodoc("class", "swarmsift.observer.Observer", ":members:", ":inherited-members:")
    lines += ["## Searchers for Ray Tune"]
    for name in TUNE_SEARCHERS:
        lines += _autodoc("class", f"swarmsift.search.{name}")
    return "\n".join(lines)


def _class(path, value):
    if issubclass(value, BaseException):
        return _autodoc("exception", path, ":show-inheritance:")
    if issubclass(value, BaseModel):  # Its docstring has the fields, and its methods are internal.
        return _autodoc("class", path)
    # scikit-learn writes the docstrings of these methods, with links into its own manual.
    routing = ", ".join(name for name in dir(value) if name.endswith(("_request", "_routing")))
    return _autodoc("class", path, ":members:", f":exclude-members: {routing}")


def _autodoc(kind, path, *options):
    return ["```{eval-rst}", f".. auto{kind}:: {path}", *(f"   {option}" for option in options), "```"]


def _tables(parameters):
    lines = []
    for heading in dict.fromkeys([None, *HEADINGS, *map(_heading, parameters)]):
        rows = [_row(one) for one in parameters if _heading(one) == heading]
        if rows:
            lines += ["", f"| {heading or 'Argument or option'} | Meaning |", "|---|---|", *rows]
    return lines


def _heading(parameter):
    return parameter.rich_help_panel or None


def _argument(parameter):
    return parameter.metavar if parameter.required else f"[{parameter.metavar}]"


def _row(parameter):
    meaning = _escaped(" ".join(parameter.help.split()))
    if parameter.param_type_name == "argument":
        return f"| `{parameter.metavar}` | {meaning} |"
    usage = " / ".join(parameter.opts + parameter.secondary_opts)
    if not parameter.is_flag:
        usage += f" {parameter.metavar}".replace("|", r"\|")
    return f"| `{usage}` | {meaning} |"


def _escaped(text):
    """Help is plain text, and not Markdown."""
    return re.sub(r"[*_<>\[\]|]", r"\\\g<0>", text.replace("`", ""))
