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
from swarmsift.cli.help import Command, Group
from swarmsift.cli.options import with_settings
from swarmsift.cli.terminal import TerminalObserver, tell
from swarmsift.environment import collect_seldom
from swarmsift.errors import InputError, Stopped, StudyError
from swarmsift.own_process import own_process
from swarmsift.paths import output_path, shell_path
from swarmsift.report.layout import WIDEST
from swarmsift.report.table_summary import describe_schema, schema_as_json
from swarmsift.settings import RunSettings, Settings, TrackingSettings
from swarmsift.settings.tracking_uri import NO_TRACKING, resolve_uri, sqlite_path
from swarmsift.storage.comparison_folder import ComparisonFolder, open_folder, studies_in
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.storage.writing import write_output
from swarmsift.tables.settings import EvaluationSettings, FileSettings, TableSettings
from swarmsift.text import printable

app = typer.Typer(
    cls=Group,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": WIDEST, "help_option_names": ["-h", "--help"]},
    epilog="swarmsift run wdbc\nswarmsift run patients.csv --target outcome\nswarmsift run --help",
)

# Programs go by these endings, and refuse a CSV file that has one.
OTHER_FORMATS = (".xlsx", ".xlsb", ".ods", ".parquet", ".json", ".sav", ".dta", ".zip", ".gz")

Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA",
        help="A table, such as a CSV, Excel or Parquet file; a study TOML; or a sample: wdbc, wine, iris or diabetes.",
    ),
]
FolderPath = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a study or a comparison.")]
StudyPath = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a study.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
Trust = Annotated[bool, typer.Option("--trust", help="Load a model that is not one of ours. That can run code.")]


def _command(*examples: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return app.command(cls=Command, epilog="\n".join(f"swarmsift {example}" for example in examples))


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


@_command(
    "run wdbc",
    "run patients.csv --target outcome --max-features 8",
    "run visits.xlsx --target relapse --groups patient --time-limit 10m",
)
@with_settings(Settings)
def run(data: Data, as_json: Json = False, **options: Any) -> None:
    """Choose a table's columns and a model, and test that choice.

    Only --target is needed. The report, the model and the estimate for unseen rows go into a study folder.
    Ctrl-C stops the search, and `swarmsift resume` carries on with it.
    """
    Settings.gather(data, options)  # Refuses a bad option before the slow imports.
    _run_and_report(lambda observer: swarmsift.run(data, observer=observer, **options), as_json, options["verbose"])


@_command("compare wdbc --searchers sift,pso", "compare patients.csv --target outcome --models logistic,svm")
@with_settings(Settings, but="searcher")
def compare(
    data: Data,
    searchers: Annotated[
        str | None,
        typer.Option(
            metavar="NAME,...", help="Searchers to compare. By default sift,pso,ga,goa, or with --models only sift."
        ),
    ] = None,
    models: Annotated[
        str | None, typer.Option(metavar="NAME,...", help="Models to compare, with each searcher.")
    ] = None,
    seeds: Annotated[
        int, typer.Option(metavar="N", min=1, help="How many seeds, counted from --seed. By default 3.")
    ] = 3,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Compare searchers or models on the same folds.

    It runs a study for each searcher, model and seed, names the best, and gives the others' differences from it.
    """
    Settings.gather(data, options)
    _run_and_report(
        lambda observer: swarmsift.compare(
            data, searchers=searchers, models=models, seeds=seeds, observer=observer, **options
        ),
        as_json,
        options["verbose"],
    )


@_command("resume studies/wdbc-sift-auto", "resume studies/wdbc-sift-auto --budget 600")
@with_settings(RunSettings, stored=True)
def resume(
    folder: FolderPath,
    budget: Annotated[
        int | None, typer.Option(metavar="N", help="A larger total of candidates, to search longer.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Carry on with a stopped study, or extend a finished one.

    Nothing that was finished runs again. An option that is left out stays as the study had it.
    """
    open_folder(folder)
    _run_and_report(
        lambda observer: swarmsift.resume(folder, budget=budget, observer=observer, **options),
        as_json,
        options["verbose"],
    )


@_command("pick studies/wdbc-sift-auto --max-features 3")
def pick(
    folder: StudyPath,
    max_features: Annotated[int | None, typer.Option(metavar="N", min=1, help="The most columns to use.")] = None,
    max_cost: Annotated[float | None, typer.Option(metavar="X", min=0, help="The most that they may cost.")] = None,
    register: Annotated[str | None, typer.Option(metavar="NAME", help="Register the model in MLflow.")] = None,
    as_json: Json = False,
) -> None:
    """Switch a study to a smaller or cheaper model that it found.

    Nothing is searched again. The study's model and report are replaced. With no limit, it goes back to its own choice.
    """
    StudyFolder.existing(folder)
    limits: dict[str, Any] = {"max_features": max_features, "max_cost": max_cost}
    _run_and_report(lambda observer: swarmsift.pick(folder, register=register, observer=observer, **limits), as_json)


@_command("show studies/wdbc-sift-auto")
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


@_command("sync studies/wdbc-sift-auto --tracking-uri http://localhost:5000")
@with_settings(TrackingSettings, stored=True)
def sync(folder: FolderPath, **options: Any) -> None:
    """Bring an MLflow store up to date with a study.

    Running it twice doubles nothing. An option that is left out stays as the study had it.
    """
    from swarmsift.workflow import syncing

    with TerminalObserver() as observer:
        uri = syncing.sync(folder, observer=observer, **options)
    print(printable(f"MLflow at {uri} is up to date."))


@_command("inspect patients.csv", "inspect patients.csv --target outcome --missing glucose=0")
@with_settings(TableSettings)
def inspect(data: Data, as_json: Json = False, **options: Any) -> None:
    """Show how a table is read, before you search it.

    It lists each column's kind, gaps and values, and what a study would leave out. Nothing is written.
    """
    settings = Settings.gather(data, options)
    from swarmsift.tables.dataset import load_dataset

    schema = load_dataset(settings.data, settings, doubt_stops=False).schema
    print(schema_as_json(schema) if as_json else printable("\n".join(describe_schema(schema))))


@_command("predict studies/wdbc-sift-auto new.csv --out predictions.csv")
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
    from swarmsift.delivery.tables import as_csv
    from swarmsift.workflow.opening import open_model

    table = open_model(study, trust, tell).predict(data, settings, tell)
    text = as_csv(table)
    if out is None:
        sys.stdout.write(printable(text) if sys.stdout.isatty() else text)
    else:
        write_output(out, text)
        tell(f"Wrote {len(table):,} predictions to {out}.")


@_command("evaluate studies/patients-sift-auto next-year.csv --by sex")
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
    """Score a study's model on a new labelled table.

    The model and its threshold stay as they are. The figures are printed beside the study's own estimate.
    """
    study, settings = StudyFolder.existing(folder), EvaluationSettings.of(options)
    from swarmsift.workflow.evaluating import evaluate_study

    _report(evaluate_study(study, data, settings, True if report is None else report, trust, tell), as_json)


@_command("explain studies/wdbc-sift-auto")
def explain(folder: StudyPath, trust: Trust = False, as_json: Json = False) -> None:
    """Print what each chosen column contributes, and how it acts.

    For a linear model, it also prints the odds ratios and the equation.
    """
    study = StudyFolder.existing(folder)
    from swarmsift.report.explanation_summary import describe_explanation
    from swarmsift.workflow.explaining import explain_study

    explanation = explain_study(study, trust, tell)
    _print(explanation, describe_explanation(explanation), as_json)


@_command("figures studies/wdbc-sift-auto --out paper")
def figures(
    folder: StudyPath,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to save them. By default, figures/ in the study.")
    ] = None,
) -> None:
    """Save the report's figures as SVG files."""
    study = StudyFolder.existing(folder)
    from swarmsift.report.study import save_figures

    for path in save_figures(study, study.finished_result(), output_path(out or study.path / "figures")):
        print(printable(shell_path(path)))


@_command("ui", "ui studies/wdbc-sift-auto --port 5001")
def ui(
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="A study, whose store is then shown.")] = None,
    tracking_uri: Annotated[
        str | None,
        typer.Option(
            metavar="URI", help="The store. By default the study's, else MLFLOW_TRACKING_URI, else sqlite:///mlflow.db."
        ),
    ] = None,
    port: Annotated[
        int, typer.Option(metavar="N", min=1, max=65535, help="The port on 127.0.0.1. By default 5000.")
    ] = 5000,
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
    if out.suffix.lower() in OTHER_FORMATS:
        raise InputError(f"--out {out} would not open, since predictions are written as CSV. End its name in .csv.")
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
        with own_process():
            app(prog_name="swarmsift")
    except (InputError, StudyError, OSError, MemoryError) as error:
        tell(f"Error: {str(error) or type(error).__name__}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        gc.freeze()  # Collecting the libraries' objects at exit would take a second.
