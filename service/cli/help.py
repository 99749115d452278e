"""How `--help` is laid out: plain text, with the options grouped by job, and examples."""

from collections import defaultdict
from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from swarmsift.report.layout import wrap

# The options of the settings model, by heading. Each heading starts with those that are needed most.
HEADINGS = {
    "What to predict": "target task positive min_sensitivity duration horizon weights",
    "Which columns": "max_features min_features drop keep costs max_cost",
    "Searching": "model metric budget time_limit patience seed searcher ranking class_weight calibrate race",
    "Testing on unseen rows": "groups independent time sites outer folds repeats holdout by reference",
    "Reading the file": "sheet header names separator decimal date_order skip_lines",
    "Reading the columns": "categorical numeric missing not_missing",
    "Preparing the columns": "imputer impute_by zero_gaps gaps outliers scaler encoding",
    "Running": "engine workers pack address verbose",
    "MLflow": "tracking_uri experiment log_model register",
}
HEADING_OF = {name: heading for heading, names in HEADINGS.items() for name in names.split()}
OWN_HEADING = "Options"
USAGE_WIDTH = 23


class Command(TyperCommand):
    """Typer's own layout shows Python's types, such as <bool> beside a flag, and leaves little room for the text."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        names = [str(one.metavar) if one.required else f"[{one.metavar}]" for one in self._arguments()]
        return [*names, "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        entries = defaultdict(list, Arguments=[_entry(one.metavar, one.help) for one in self._arguments()])
        for option in self.get_params(ctx):
            if isinstance(option, TyperOption):
                usage = f"{', '.join(option.opts + option.secondary_opts)} {option.metavar or ''}".strip()
                entries[option.rich_help_panel or OWN_HEADING].append(_entry(usage, option.help))
        for heading in ("Arguments", OWN_HEADING, *HEADINGS):
            if entries[heading]:
                with formatter.section(heading):
                    formatter.write("".join(entries[heading]))

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        _write_examples(self.epilog, formatter)

    def _arguments(self) -> list[TyperArgument]:
        return [parameter for parameter in self.params if isinstance(parameter, TyperArgument)]


class Group(TyperGroup):
    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        _write_examples(self.epilog, formatter)


def _entry(usage: Any, text: str | None) -> str:
    if len(usage) > USAGE_WIDTH:
        return f"  {usage}\n{_entry('', text)}"
    return wrap(text or "", f"  {usage:{USAGE_WIDTH}}  ") + "\n"


def _write_examples(commands: str | None, formatter: Any) -> None:
    """Unwrapped, so that each can be copied."""
    with formatter.section("Examples"):
        for command in (commands or "").splitlines():
            formatter.write(f"  {command}\n")
