"""The commands, and how their errors become exit codes."""

import gc
import io
import signal
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import BaseModel

import swarmsift
from swarmsift.cli.options import with_settings
from swarmsift.cli.table_summary import inspection
from swarmsift.cli.terminal import TerminalObserver, tell
from swarmsift.environment import collect_seldom
from swarmsift.errors import InputError, Stopped, StudyError
from swarmsift.paths import output_path, shell_path
from swarmsift.settings import RunSettings, Settings, TrackingSettings
from swarmsift.settings.tracking_uri import NO_TRACKING, resolve_uri, sqlite_path
from swarmsift.storage.comparison_folder import ComparisonFolder, open_folder, studies_in
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.tables.settings import EvaluationSettings, FileSettings, TableSettings
from swarmsift.text import printable

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

Data = Annotated[
    str, typer.Argument(metavar="DATA", help="A table, a study .toml, or a sample: wdbc, wine, iris or diabetes.")
]
FolderPath = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a study or a comparison.")]
StudyPath = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a study.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
Trust = Annotated[bool, typer.Option("--trust", help="Load a model that is not one of ours. That can run code.")]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"swarmsift {swarmsift.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Find which columns a model needs, with which settings, and how well that works on unseen rows."""


@app.command()
@with_settings(Settings)
def run(data: Data, as_json: Json = False, **options: Any) -> None:
    """Search a table for columns and settings. Try: swarmsift run wdbc"""
    Settings.gather(data, options)  # Refuses a bad option before the slow imports.
    _run_and_report(lambda observer: swarmsift.run(data, observer=observer, **options), as_json, options["verbose"])


@app.command()
@with_settings(Settings, but="searcher")
def compare(
    data: Data,
    searchers: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="By default sift,pso,ga,goa or, with --models, the study's one searcher."),
    ] = None,
    models: Annotated[str | None, typer.Option(metavar="A,B", help="Models to compare, with each searcher.")] = None,
    seeds: Annotated[int, typer.Option(metavar="N", min=1, help="How many seeds, counted from --seed.")] = 3,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Run several searchers or models on shared folds, and name the best, with paired differences from it."""
    Settings.gather(data, options)
    _run_and_report(
        lambda observer: swarmsift.compare(
            data, searchers=searchers, models=models, seeds=seeds, observer=observer, **options
        ),
        as_json,
        options["verbose"],
    )


@app.command()
@with_settings(RunSettings)
def resume(
    folder: FolderPath,
    budget: Annotated[int | None, typer.Option(metavar="N", help="A larger total, to search longer.")] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Carry on with a stopped study, or extend a finished one. Options default to the study's own."""
    open_folder(folder)
    _run_and_report(
        lambda observer: swarmsift.resume(folder, budget=budget, observer=observer, **options),
        as_json,
        options["verbose"],
    )


@app.command()
def pick(
    folder: StudyPath,
    max_features: Annotated[int | None, typer.Option(metavar="N", min=1, help="The most columns.")] = None,
    max_cost: Annotated[float | None, typer.Option(metavar="X", min=0, help="The highest cost.")] = None,
    register: Annotated[str | None, typer.Option(metavar="NAME", help="Register the model in MLflow.")] = None,
    as_json: Json = False,
) -> None:
    """Take another point of the front as the model, without searching. With no limit, go back to the first choice."""
    StudyFolder.existing(folder)
    limits: dict[str, Any] = {"max_features": max_features, "max_cost": max_cost}
    _run_and_report(lambda observer: swarmsift.pick(folder, register=register, observer=observer, **limits), as_json)


@app.command()
def show(folder: FolderPath, as_json: Json = False) -> None:
    """Print a study's result, or how far it has come."""
    opened = open_folder(folder)
    if isinstance(opened, ComparisonFolder):
        from swarmsift.workflow.tabulation import tabulate

        _report(tabulate(opened).model_copy(update={"running": opened.is_running()}), as_json)
    elif opened.current_result():
        from swarmsift.workflow.saved import SavedResult

        _report(SavedResult.read(opened), as_json)
    else:
        from swarmsift.workflow.status import read_status

        _report(read_status(opened), as_json)


@app.command()
@with_settings(TrackingSettings)
def sync(folder: FolderPath, **options: Any) -> None:
    """Bring an MLflow store up to date with a study. Running it twice doubles nothing."""
    with TerminalObserver() as observer:
        uri = swarmsift.sync(folder, observer=observer, **options)
    print(printable(f"MLflow at {uri} is up to date."))


@app.command()
@with_settings(TableSettings)
def inspect(data: Data, as_json: Json = False, **options: Any) -> None:
    """Show how a table is read: rows, kinds of column, gaps, and what is left out."""
    settings = Settings.gather(data, options)
    from swarmsift.tables.dataset import load_dataset

    schema = load_dataset(settings.data, settings, doubt_stops=False).schema
    print(inspection(schema, as_json))


@app.command()
@with_settings(FileSettings)
def predict(
    folder: StudyPath,
    data: Annotated[str, typer.Argument(metavar="DATA", help="New rows. Only the chosen columns are needed.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write here, not to standard output.")] = None,
    trust: Trust = False,
    **options: Any,
) -> None:
    """Predict new rows with a study's model, as CSV."""
    study, settings = StudyFolder.existing(folder), FileSettings.of(options)
    if out is not None:
        out = output_path(out)
        _check_output(out, Path(data), study)
    from swarmsift.delivery.tables import as_csv, write_whole
    from swarmsift.workflow.opening import open_model

    table = open_model(study, trust, tell).predict(data, settings, tell)
    text = as_csv(table)
    if out is None:
        sys.stdout.write(printable(text) if sys.stdout.isatty() else text)
    else:
        write_whole(out, text)
        tell(f"Wrote {len(table):,} predictions to {out}.")


@app.command()
@with_settings(EvaluationSettings)
def evaluate(
    folder: StudyPath,
    data: Annotated[str, typer.Argument(metavar="DATA", help="New rows, with the target column.")],
    report: Annotated[
        str | None, typer.Option(metavar="FILE", help="The HTML report, or none. By default, in the study's folder.")
    ] = None,
    trust: Trust = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Score a study's frozen model and threshold on a new labelled table."""
    study, settings = StudyFolder.existing(folder), EvaluationSettings.of(options)
    from swarmsift.workflow.evaluating import evaluate_study

    _report(evaluate_study(study, data, settings, True if report is None else report, trust, tell), as_json)


@app.command()
def explain(folder: StudyPath, trust: Trust = False, as_json: Json = False) -> None:
    """Print what each chosen column contributes, its effect, and a linear model's odds ratios and equation."""
    study = StudyFolder.existing(folder)
    from swarmsift.cli.explanation import describe_explanation
    from swarmsift.workflow.explaining import explain_study

    explanation = explain_study(study, trust, tell)
    _print(explanation, describe_explanation(explanation), as_json)


@app.command()
def figures(
    folder: StudyPath,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default, figures/ in the study.")] = None,
) -> None:
    """Save the report's figures as SVG files."""
    study = StudyFolder.existing(folder)
    from swarmsift.report.study import save_figures

    for path in save_figures(study, study.finished_result(), output_path(out or study.path / "figures")):
        print(printable(shell_path(path)))


@app.command()
def ui(
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="Use this study's store.")] = None,
    tracking_uri: Annotated[str | None, typer.Option(metavar="URI", help="Use this store.")] = None,
    port: Annotated[int, typer.Option(metavar="N", min=1, max=65535, help="The port on loopback.")] = 5000,
) -> None:
    """Open the MLflow UI, on this machine only."""
    from swarmsift.tracking.server import browse

    study = studies_in(folder)[0] if folder else None
    stored = study.read_settings() if study else TrackingSettings.of({})
    uri = resolve_uri(tracking_uri, stored.tracking_uri, study.path if study else None)
    if uri == NO_TRACKING:
        raise InputError("This study was run with --tracking-uri none. `swarmsift sync` puts it in a store.")
    database = sqlite_path(uri)
    if database and not database.exists():
        raise InputError(f"There is no MLflow store at {database}. Name a study folder, or give --tracking-uri.")
    browse(uri, stored.experiment, folder, port)


def _run_and_report(command: Callable[[TerminalObserver], BaseModel], as_json: bool, verbose: bool = False) -> None:
    try:
        # Ray prints its warnings to standard output, which is for the result alone.
        with TerminalObserver() as observer, redirect_stdout(sys.stderr if verbose else io.StringIO()):
            result = command(observer)
    except Stopped as stopped:  # Here, since Typer would take it for a bare Ctrl-C.
        tell(f"Stopped. Carry on with: swarmsift resume {shell_path(stopped.folder)}")
        raise typer.Exit(130 if stopped.signal_number == signal.SIGINT else 143) from None
    tell("")
    _report(result, as_json)


def _report(record: BaseModel, as_json: bool) -> None:
    from swarmsift.cli.summary import describe

    _print(record, describe(record), as_json)


def _print(record: BaseModel, lines: list[str], as_json: bool) -> None:
    print(record.model_dump_json(indent=2, ensure_ascii=True) if as_json else printable("\n".join(lines)))


def _check_output(out: Path, data: Path, study: StudyFolder) -> None:
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"--out {out} must name a file in a folder that exists.")
    if out.is_file() and out.stat().st_size:
        from swarmsift.delivery.tables import holds_only_predictions

        if out.resolve() == data.resolve() or not holds_only_predictions(out, study.read_schema()):
            raise InputError(
                f"--out {out} would overwrite something other than this study's earlier predictions. "
                "Name another file, or delete it first."
            )


def main() -> None:
    collect_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A narrow locale must not cost a finished result.
    try:
        app(prog_name="swarmsift")
    except (InputError, StudyError, OSError, MemoryError) as error:
        tell(f"Error: {str(error) or type(error).__name__}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        gc.freeze()  # Collecting the libraries' objects at exit would take a second.
