"""What the command line does, from Python.

The keywords are those of the settings model, which also has their descriptions. A test holds the two together.
Each defaults to None, since a study TOML, a resume and a long table all depend on what was left out.
"""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from swarmsift.environment import undisturbed
from swarmsift.errors import InputError
from swarmsift.explanation.record import Explanation
from swarmsift.keywords import checking_keywords, given_keywords
from swarmsift.observer import FaultWarner, Observer
from swarmsift.report.readable import ReadableComparison, ReadableEvaluation, ReadableExplanation, ReadableSchema
from swarmsift.settings import RunSettings
from swarmsift.settings.objects import KEYS, PythonObjects
from swarmsift.storage.comparison import Comparison
from swarmsift.storage.comparison_folder import ComparisonFolder, open_folder
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.result import Evaluation
from swarmsift.tables.dataset import load_dataset
from swarmsift.tables.read.frames import as_table
from swarmsift.tables.schema import Schema
from swarmsift.tables.settings import EvaluationSettings, FileSettings
from swarmsift.workflow import syncing
from swarmsift.workflow.autolog import without_autologging
from swarmsift.workflow.comparing import resume_comparison, run_comparison
from swarmsift.workflow.context import Context
from swarmsift.workflow.creation import gather_settings
from swarmsift.workflow.evaluating import evaluate_study
from swarmsift.workflow.explaining import explain_study
from swarmsift.workflow.opening import open_model
from swarmsift.workflow.running import pick_point, resume_study, run_study
from swarmsift.workflow.saved import SavedResult

Table: TypeAlias = str | Path | pd.DataFrame | np.ndarray
Rows: TypeAlias = Table | pd.Series | Mapping[str, Any]
Name: TypeAlias = str | int
Names: TypeAlias = Name | Sequence[Name]
Values: TypeAlias = str | float | Sequence[str | float]


@checking_keywords
def inspect(
    data: Table,
    *,
    target: Name | None = None,
    task: str | None = None,
    positive: Values | None = None,
    duration: Name | None = None,
    horizon: float | None = None,
    weights: Name | None = None,
    drop: Names | None = None,
    keep: Names | None = None,
    groups: Name | None = None,
    independent: bool | None = None,
    time: Name | None = None,
    sites: Name | None = None,
    by: Names | None = None,
    reference: Names | None = None,
    sheet: Name | None = None,
    header: bool | None = None,
    names: Names | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    skip_lines: Names | None = None,
    categorical: Names | None = None,
    numeric: Names | None = None,
    missing: Values | None = None,
    not_missing: Values | None = None,
) -> Schema:
    """Show how a table is read, before you search it. Nothing is written.

    The other parameters are those of `run`.

    Args:
        data: A file, a frame, an array, a study TOML, or a sample's name.

    Returns:
        A record to print. Its `columns` each have a `name`, a `kind`, and counts of `gaps` and `distinct` values.
        It also has the `rows`, the `classes`, the columns that are `left_out`, any `leaks`, and the `notes`.
    """
    options = given_keywords(locals(), but=("data",))
    settings, frame = gather_settings(data, options, PythonObjects())
    table = settings.data if frame is None else frame
    return ReadableSchema(**dict(load_dataset(table, settings, doubt_stops=False).schema))


@checking_keywords
@undisturbed()
@without_autologging()
def run(
    data: Table,
    *,
    target: Name | None = None,
    task: str | None = None,
    positive: Values | None = None,
    min_sensitivity: float | None = None,
    duration: Name | None = None,
    horizon: float | None = None,
    weights: Name | None = None,
    max_features: int | None = None,
    min_features: int | None = None,
    drop: Names | None = None,
    keep: Names | None = None,
    costs: str | Path | dict[str, Any] | None = None,
    max_cost: float | None = None,
    model: str | Sequence[str] | BaseEstimator | None = None,
    metric: str | Callable[..., float] | None = None,
    budget: int | None = None,
    time_limit: float | str | None = None,
    patience: int | None = None,
    seed: int | None = None,
    searcher: str | None = None,
    ranking: str | None = None,
    class_weight: str | None = None,
    calibrate: str | None = None,
    race: bool | None = None,
    params: Mapping[str, Any] | None = None,
    constants: Mapping[str, Any] | None = None,
    groups: Name | None = None,
    independent: bool | None = None,
    time: Name | None = None,
    sites: Name | None = None,
    outer: int | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    holdout: float | None = None,
    by: Names | None = None,
    reference: Names | None = None,
    sheet: Name | None = None,
    header: bool | None = None,
    names: Names | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    skip_lines: Names | None = None,
    categorical: Names | None = None,
    numeric: Names | None = None,
    missing: Values | None = None,
    not_missing: Values | None = None,
    imputer: str | None = None,
    impute_by: Mapping[Any, Any] | str | Sequence[str] | None = None,
    zero_gaps: Names | None = None,
    gaps: str | None = None,
    outliers: str | None = None,
    scaler: str | None = None,
    encoding: str | None = None,
    engine: str | None = None,
    workers: int | None = None,
    pack: int | str | None = None,
    address: str | None = None,
    verbose: bool | None = None,
    tracking_uri: str | None = None,
    experiment: str | None = None,
    log_model: bool | None = None,
    register: str | None = None,
    out: str | Path | None = None,
    table: str | Path | None = None,
    observer: Observer | None = None,
) -> SavedResult:
    """Choose a table's columns and a model, estimate how well that works on unseen rows, and save it as a study.

    Only `target` is needed. A keyword that is None is not given: the study TOML's value holds, or else the default.

    Example:
        >>> result = swarmsift.run("patients.csv", target="outcome", max_features=8)
        >>> result.features, result.estimate.mean

    Args:
        data: A file, a frame, an array, a study TOML, or a sample: wdbc, wine, iris or diabetes.
        target: The column to predict.
        task: classification or regression. Detected by default.
        positive: The positive class. All other labels become the negative one.
        min_sensitivity: Use the most specific threshold that should find this share of new positives.
        duration: How long each row was followed. The target is then the event.
        horizon: With `duration`, predict the risk by this time, in its unit.
        weights: How much each row counts, in fitting and in every figure.
        max_features: The most columns to choose.
        min_features: The fewest columns to choose. By default 1.
        drop: Columns to leave out.
        keep: Columns that every subset must hold.
        costs: A CSV or TOML file of the columns' prices, and of bundles paid for once. A dict of prices by column will
            do too.
        max_cost: The most that the chosen columns may cost.
        model: The model families to search: auto, logistic, ridge, svm, lightgbm, average, adaboost, boosted-svm, knn,
            naive-bayes, lda, random-forest or hist-gradient-boosting. By default auto. It may also be a scikit-learn
            estimator.
        metric: What the search optimises, such as accuracy or rmse. By default roc_auc, or r2 for a quantity. It may
            also be a scikit-learn scorer.
        budget: How many candidates each search proposes. By default 300, or fewer on a long table or above 30 classes.
        time_limit: Finish with the best so far after about this long, such as 90s or 2h. 0 is no limit. A number is in
            seconds.
        patience: Stop a search after this many candidates without a better score.
        seed: The random seed. The same seed gives the same result. By default 0.
        searcher: The search method: sift, pso, ga, goa, tpe, random, l1 or correlation. By default sift.
        ranking: How columns are ranked: forward, by what each adds; trees; or both combined. By default combined.
        class_weight: How classes are weighted: none, balanced, search to try both, or auto to balance only an SVM's. By
            default auto.
        calibrate: Score each candidate as it would be delivered, or calibrate only the winner. By default each.
        race: On over 10,000 rows, race candidates on growing samples, with fewer folds. By default on.
        params: For each of the model's parameters, a fixed value, a list, a SciPy distribution, or a range such as
            `{"low": 1, "high": 100, "log": True}`. `{"svm": {...}}` is for one family alone.
        constants: The searcher's own settings, such as `{"population": 30}`.
        groups: Rows that share this column's value stay in one fold.
        independent: Rows are separate cases, however alike. Only `groups` links them.
        time: Dates or numbers that order the rows. Models are tested on later rows.
        sites: Each outer fold leaves out the rows of one value of this column.
        outer: Outer folds for the estimate: 1 holds out a fifth, 0 skips it. By default 5, or fewer on some tables.
        folds: Folds that score each candidate. By default 5, or fewer with very many rows or few groups.
        repeats: How often the folds, or the holdout split, are drawn anew. By default 1.
        holdout: Score on one split with this test share, such as 0.2, in place of folds.
        by: Give the results for each subgroup of these columns too.
        reference: Compare the model with a basic one on these columns.
        sheet: A workbook's sheet, by name or number. By default, the target's.
        header: Whether the first row holds names. Detected by default.
        names: Names for all the columns, in order.
        separator: What separates the fields: a character, tab or space. Detected by default.
        decimal: The decimal mark. Detected by default.
        date_order: How to read 01/02/2024. Detected by default.
        skip_lines: Lines of the file to leave out.
        categorical: Columns to read as categories.
        numeric: Columns to read as numbers, dates as days. Any word is a gap.
        missing: A value that stands for a gap. Without COL=, in every column. Give `"COL=VALUE"`, or a list of such.
        not_missing: A value that only looks like a gap: NA, -999. COL= is optional.
        imputer: What fills a number's gaps: median, mean or mode. By default median.
        impute_by: Fill COL's gaps with the mean of the rows that share their value of BY. Give `{COL: BY}`.
        zero_gaps: Columns in which 0 is a gap, once outliers have been looked for.
        gaps: Only fill gaps, also mark those that bear on the target, or do as suits the model. By default auto.
        outliers: With iqr, train without the rows that have a value beyond 1.5 interquartile ranges. By default keep.
        scaler: How numbers are scaled: standard, normal-scores, min-max, none, or auto, as suits the model. By default
            auto.
        encoding: How categories become numbers: one-hot, mixed, ordinal, or auto, as suits the model. By default auto.
        engine: Run on Ray Tune, or on threads in this process, which start sooner. By default tune.
        workers: Candidates at a time. By default, one for each CPU.
        pack: Candidates in each Tune trial: one, or as many as keep the workers busy. By default 1.
        address: A running Ray cluster, or auto to find it. By default, Ray starts on this machine.
        verbose: Show Ray's and MLflow's own messages.
        tracking_uri: The MLflow store, or none. By default MLFLOW_TRACKING_URI, else sqlite:///mlflow.db.
        experiment: The MLflow experiment. By default swarmsift.
        log_model: Send the model, which can hold table rows, to a remote store too.
        register: Register the model in MLflow under this name. It implies `log_model`.
        out: The study folder. By default, a new one under ./studies.
        table: Run a study TOML on this table in place of its own.
        observer: Hears of the progress and the notes. By default nothing is printed.

    Returns:
        The `Result`, with the study's `folder`.

    Raises:
        InputError: The table or a setting cannot be used. Nothing was written.
        Stopped: A signal stopped the study, which `resume` can finish.
        StudyError: The study failed for another reason.
    """
    options = given_keywords(locals(), but=("data", "observer"))
    return run_study(data, options, Context(observer or FaultWarner()))


@checking_keywords
@undisturbed()
@without_autologging()
def compare(
    data: Table,
    *,
    searchers: str | Sequence[str] | None = None,
    models: str | Sequence[str] | None = None,
    seeds: int = 3,
    target: Name | None = None,
    task: str | None = None,
    positive: Values | None = None,
    min_sensitivity: float | None = None,
    duration: Name | None = None,
    horizon: float | None = None,
    weights: Name | None = None,
    max_features: int | None = None,
    min_features: int | None = None,
    drop: Names | None = None,
    keep: Names | None = None,
    costs: str | Path | dict[str, Any] | None = None,
    max_cost: float | None = None,
    model: str | Sequence[str] | BaseEstimator | None = None,
    metric: str | Callable[..., float] | None = None,
    budget: int | None = None,
    time_limit: float | str | None = None,
    patience: int | None = None,
    seed: int | None = None,
    searcher: str | None = None,
    ranking: str | None = None,
    class_weight: str | None = None,
    calibrate: str | None = None,
    race: bool | None = None,
    params: Mapping[str, Any] | None = None,
    constants: Mapping[str, Any] | None = None,
    groups: Name | None = None,
    independent: bool | None = None,
    time: Name | None = None,
    sites: Name | None = None,
    outer: int | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    holdout: float | None = None,
    by: Names | None = None,
    reference: Names | None = None,
    sheet: Name | None = None,
    header: bool | None = None,
    names: Names | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    skip_lines: Names | None = None,
    categorical: Names | None = None,
    numeric: Names | None = None,
    missing: Values | None = None,
    not_missing: Values | None = None,
    imputer: str | None = None,
    impute_by: Mapping[Any, Any] | str | Sequence[str] | None = None,
    zero_gaps: Names | None = None,
    gaps: str | None = None,
    outliers: str | None = None,
    scaler: str | None = None,
    encoding: str | None = None,
    engine: str | None = None,
    workers: int | None = None,
    pack: int | str | None = None,
    address: str | None = None,
    verbose: bool | None = None,
    tracking_uri: str | None = None,
    experiment: str | None = None,
    log_model: bool | None = None,
    register: str | None = None,
    out: str | Path | None = None,
    table: str | Path | None = None,
    observer: Observer | None = None,
) -> Comparison:
    """Compare searchers or models on the same folds, with a study for each searcher, model and seed.

    The other parameters and the errors are those of `run`. They hold for every study.

    Args:
        data: A file, a frame, an array, a study TOML, or a sample's name.
        searchers: The searchers to compare. By default sift, pso, ga and goa or, with `models`, only `searcher`.
        models: The names of the models to compare, each with each searcher.
        seeds: How many seeds, counted from `seed`.

    Returns:
        Each one's estimate, the best, and the others' paired differences from it.
    """
    options = given_keywords(locals(), but=("data", "searchers", "models", "seeds", "observer"))
    context = Context(observer or FaultWarner())
    comparison = run_comparison(data, _as_list(searchers), _as_list(models), seeds, options, context)
    return ReadableComparison(**dict(comparison))


@checking_keywords
@undisturbed()
@without_autologging()
def resume(
    folder: str | Path,
    *,
    budget: int | None = None,
    time_limit: float | str | None = None,
    engine: str | None = None,
    workers: int | None = None,
    pack: int | str | None = None,
    address: str | None = None,
    verbose: bool | None = None,
    tracking_uri: str | None = None,
    experiment: str | None = None,
    log_model: bool | None = None,
    register: str | None = None,
    model: str | Sequence[str] | BaseEstimator | None = None,
    metric: str | Callable[..., float] | None = None,
    params: Mapping[str, Any] | None = None,
    observer: Observer | None = None,
) -> SavedResult | Comparison:
    """Carry on with a stopped study or comparison, or extend a finished one.

    Nothing that was finished runs again. A keyword that is None stays as the study had it.

    Args:
        folder: The folder of a study or a comparison.
        budget: A larger total of candidates, to search longer.
        time_limit: Finish with the best so far after about this long, such as 90s or 2h. 0 is no limit. A number is in
            seconds.
        engine: Run on Ray Tune, or on threads in this process, which start sooner.
        workers: Candidates at a time.
        pack: Candidates in each Tune trial: one, or as many as keep the workers busy.
        address: A running Ray cluster, or auto to find it.
        verbose: Show Ray's and MLflow's own messages.
        tracking_uri: The MLflow store, or none.
        experiment: The MLflow experiment.
        log_model: Send the model, which can hold table rows, to a remote store too.
        register: Register the model in MLflow under this name. It implies `log_model`.
        model: The study's own estimator again, if it was given one. A study stores no Python object.
        metric: Likewise, its own scorer.
        params: Likewise, its `params` if they held Python objects.
        observer: Hears of the progress and the notes. By default nothing is printed.

    Returns:
        What `run` or `compare` returns.
    """
    options = given_keywords(locals(), but=("folder", "budget", "observer", *KEYS))
    RunSettings.of(options)
    context = Context(observer or FaultWarner(), _objects_again(model=model, metric=metric, params=params))
    opened = open_folder(folder)
    with opened.locked():
        if isinstance(opened, ComparisonFolder):
            return ReadableComparison(**dict(resume_comparison(opened, budget, options, context)))
        return resume_study(opened, budget, options, context)


@checking_keywords
@undisturbed()
@without_autologging()
def pick(
    folder: str | Path,
    *,
    max_features: int | None = None,
    max_cost: float | None = None,
    register: str | None = None,
    model: str | Sequence[str] | BaseEstimator | None = None,
    metric: str | Callable[..., float] | None = None,
    params: Mapping[str, Any] | None = None,
    observer: Observer | None = None,
) -> SavedResult:
    """Switch a study to a smaller or cheaper model that it found: a point of its front.

    Nothing is searched again. The study's model and report are replaced. With no limit, it goes back to its own choice.

    Args:
        folder: The folder of a finished study.
        max_features: The most columns to use.
        max_cost: The most that they may cost.
        register: Register the model in MLflow under this name.
        model: The study's own estimator again, if it was given one. A study stores no Python object.
        metric: Likewise, its own scorer.
        params: Likewise, its `params` if they held Python objects.
        observer: Hears of the progress and the notes. By default nothing is printed.

    Returns:
        The study's new `Result`.
    """
    context = Context(observer or FaultWarner(), _objects_again(model=model, metric=metric, params=params))
    return pick_point(folder, max_features, max_cost, {"register": register}, context)


@checking_keywords
def predict(
    folder: str | Path,
    data: Rows,
    *,
    trust: bool = False,
    sheet: Name | None = None,
    header: bool | None = None,
    names: Names | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    skip_lines: Names | None = None,
) -> pd.DataFrame:
    """Predict new rows with a study's model. Notes on the rows become warnings.

    Args:
        folder: The folder of a finished study.
        data: A file, a frame or an array, which needs only the chosen columns. A Series or a dict is one row.
        trust: Load a model that is not one of ours, such as your own estimator. That can run code.
        sheet: A workbook's sheet, by name or number. By default, the target's.
        header: Whether the first row holds names. Detected by default.
        names: Names for all the columns, in order.
        separator: What separates the fields: a character, tab or space. Detected by default.
        decimal: The decimal mark. Detected by default.
        date_order: How to read 01/02/2024. Detected by default.
        skip_lines: Lines of the file to leave out.

    Returns:
        For each row, any identifiers, `prediction` and each `probability_<class>`. A frame's index is kept.
    """
    settings = FileSettings.of(given_keywords(locals(), but=("folder", "data", "trust")))
    study, rows = StudyFolder.existing(folder), _source(data)
    return open_model(study, trust, _warn).predict(rows, settings, _warn)


@checking_keywords
def evaluate(
    folder: str | Path,
    data: Rows,
    *,
    report: str | Path | bool = True,
    trust: bool = False,
    by: Names | None = None,
    sheet: Name | None = None,
    header: bool | None = None,
    names: Names | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    skip_lines: Names | None = None,
) -> Evaluation:
    """Score a study's model and threshold, as they are, on a new labelled table. Notes on the rows become warnings.

    Args:
        folder: The folder of a finished study.
        data: A file, a frame or an array, with the target column.
        report: The HTML file to write. True puts it into the study's folder, and False writes none.
        trust: Load a model that is not one of ours, such as your own estimator. That can run code.
        by: Give the results for each subgroup of these columns. By default, the study's.
        sheet: A workbook's sheet, by name or number. By default, the target's.
        header: Whether the first row holds names. Detected by default.
        names: Names for all the columns, in order.
        separator: What separates the fields: a character, tab or space. Detected by default.
        decimal: The decimal mark. Detected by default.
        date_order: How to read 01/02/2024. Detected by default.
        skip_lines: Lines of the file to leave out.

    Returns:
        The metrics on these rows with their intervals, beside the study's own estimates.
    """
    settings = EvaluationSettings.of(given_keywords(locals(), but=("folder", "data", "report", "trust")))
    study, rows = StudyFolder.existing(folder), _source(data)
    return ReadableEvaluation(**dict(evaluate_study(study, rows, settings, report, trust, _warn)))


@checking_keywords
def explain(folder: str | Path, *, trust: bool = False) -> Explanation:
    """Say what each chosen column contributes to a study's model, and how it acts.

    Args:
        folder: The folder of a finished study.
        trust: Load a model that is not one of ours, such as your own estimator. That can run code.

    Returns:
        Each column's contribution on held-out rows, its effect curve, and a linear model's equation.
    """
    return ReadableExplanation(**dict(explain_study(StudyFolder.existing(folder), trust, _warn)))


@checking_keywords
def sync(
    folder: str | Path,
    *,
    tracking_uri: str | None = None,
    experiment: str | None = None,
    log_model: bool | None = None,
    register: str | None = None,
    observer: Observer | None = None,
) -> str:
    """Bring an MLflow store up to date with a study or a comparison.

    Running it twice doubles nothing. A keyword that is None stays as the study had it.

    Args:
        folder: The folder of a study or a comparison.
        tracking_uri: The MLflow store, or none.
        experiment: The MLflow experiment.
        log_model: Send the model, which can hold table rows, to a remote store too.
        register: Register the model in MLflow under this name. It implies `log_model`.
        observer: Hears of the progress and the notes. By default nothing is printed.

    Returns:
        The store's URI, without its password.
    """
    options = given_keywords(locals(), but=("folder", "observer"))
    return syncing.sync(folder, observer=observer, **options)


def _as_list(names: str | Iterable[str] | None) -> list[str] | None:
    if names is None:
        return None
    return [names] if isinstance(names, str) else list(names)


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=5)


def _source(data: Rows) -> Any:
    return os.fspath(data) if isinstance(data, str | os.PathLike) else as_table(data)


def _objects_again(**given: Any) -> PythonObjects:
    """The Python objects that a stored study is given again."""
    objects = PythonObjects()
    objects.labelled(given)
    if not objects and (names := list(given_keywords(given))):
        raise InputError(
            f"A study's {names[0]!r} cannot be changed. It is only given again if it held a Python object. "
            "For another one, run a new study."
        )
    return objects
