"""One typed model behind the command-line options, the study TOML and the Python keywords."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from swarmsift.errors import InputError
from swarmsift.sections import Section, Text, Texts, option
from swarmsift.settings.formats import FORMAT_VERSION, from_format_1
from swarmsift.settings.tracking_uri import NO_TRACKING
from swarmsift.tables.settings import TableSettings

FRAME = "frame"  # Stands in `data` for a table that was given from Python.
SECONDS_IN = {"h": 3600, "min": 60, "m": 60, "s": 1, "": 1}


def _seconds(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = value.lower().replace(" ", "")
    parts = re.findall(r"(\d+\.?\d*|\.\d+)(h|min|m|s|$)", text)
    if not parts or "".join(map("".join, parts)) != text:
        raise ValueError(f"{value!r} is not a length of time such as 90s, 10m or 1h30m.")
    return sum(float(number) * SECONDS_IN[unit] for number, unit in parts)


def _pairs(value: Any) -> Any:
    if not isinstance(value, str | list | tuple):
        return value
    entries = [part for entry in ([value] if isinstance(value, str) else value) for part in entry.split(",")]
    if not all("=" in entry for entry in entries):
        raise ValueError("write each as COL=BY, such as insulin=glucose.")
    return dict(entry.split("=", 1) for entry in entries)


def _spelt_alike(value: Any) -> Any:
    return value.lower().replace("_", "-") if isinstance(value, str) else value


def _address(address: str) -> str:
    if "://" in address:
        raise ValueError(
            "the driver must run on a node of the cluster: use auto or HOST:PORT there, "
            "or `ray submit` or `ray job submit` from elsewhere."
        )
    return address


def _registered_name(name: str, info: ValidationInfo) -> str:
    if re.search(r"[/:]|^\s+$|^\.\.?$", name):
        raise ValueError(f"MLflow does not take {name!r} as a model's name. Give one without / or :.")
    if name and (info.data.get("tracking_uri") or "").lower() == NO_TRACKING:
        raise ValueError("a model is registered in an MLflow store. Name one with --tracking-uri.")
    return name


Name = BeforeValidator(_spelt_alike)


class RangeSetting(Section):
    low: float
    high: float
    log: bool = False
    integer: bool = False
    per_feature: bool = False  # Whether the ends are divided by the subset's size.


class PreparationSettings(Section):
    """How gaps, scales and categories are dealt with before a model sees them."""

    imputer: Annotated[Literal["median", "mean", "mode"], Name] = option(
        "median", "NAME", "What fills a number's gaps: median, mean or mode."
    )
    impute_by: Annotated[dict[Text, Text], BeforeValidator(_pairs)] = option(
        {}, "COL=BY", "Fill COL's gaps with the mean of the rows that share their value of BY."
    )
    zero_gaps: Texts = option([], "COL,...", "Columns in which 0 is a gap, once outliers have been looked for.")
    outliers: Annotated[Literal["keep", "iqr"], Name] = option(
        "keep", "keep|iqr", "With iqr, train without the rows that have a value beyond 1.5 interquartile ranges."
    )
    gaps: Annotated[Literal["auto", "mark", "fill"], Name] = option(
        "auto", "fill|mark|auto", "Only fill gaps, also mark those that bear on the target, or do as suits the model."
    )
    scaler: Annotated[Literal["auto", "standard", "normal-scores", "min-max", "none"], Name] = option(
        "auto", "NAME", "How numbers are scaled: standard, normal-scores, min-max, none, or auto, as suits the model."
    )
    encoding: Annotated[Literal["auto", "one-hot", "mixed", "ordinal"], Name] = option(
        "auto", "NAME", "How categories become numbers: one-hot, mixed, ordinal, or auto, as suits the model."
    )

    @property
    def preparation(self) -> dict[str, Any]:
        """Those that act within each fold."""
        return self.model_dump(include={"imputer", "impute_by", "gaps", "scaler", "encoding"})


class ScoringSettings(Section):
    """How a candidate is scored, and how the estimate is made."""

    metric: str | None = option(
        None, "NAME", "What the search optimises, such as accuracy or rmse. By default roc_auc, or r2 for a quantity."
    )
    folds: int = option(
        5,
        "K",
        "Folds that score each candidate. By default 5, or fewer with very many rows or few groups.",
        ge=2,
        le=100,
    )
    repeats: int = option(1, "N", "How often the folds, or the holdout split, are drawn anew.", ge=1, le=100)
    holdout: float | None = option(
        None, "SHARE", "Score on one split with this test share, such as 0.2, in place of folds.", gt=0, lt=1
    )
    outer: int = option(
        5,
        "K",
        "Outer folds for the estimate: 1 holds out a fifth, 0 skips it. By default 5, or fewer on some tables.",
        ge=0,
        le=100,
    )
    race: bool = option(True, None, "On over 10,000 rows, race candidates on growing samples, with fewer folds.")
    calibrate: Annotated[Literal["each", "winner"], Name] = option(
        "each", "each|winner", "Score each candidate as it would be delivered, or calibrate only the winner."
    )
    min_sensitivity: float | None = option(
        None, "X", "Use the most specific threshold that should find this share of new positives.", gt=0, lt=1
    )


class SearchSettings(Section):
    """What is searched, by what, and for how long."""

    searcher: Annotated[str, Name] = option(
        "sift", "NAME", "The search method: sift, pso, ga, goa, tpe, random, l1 or correlation."
    )
    model: str = option(
        "auto",
        "NAME,...",
        "The model families to search: auto, logistic, ridge, svm, lightgbm, average, adaboost, boosted-svm, knn, "
        "naive-bayes, lda, random-forest or hist-gradient-boosting.",
    )
    class_weight: Annotated[Literal["auto", "none", "balanced", "search"], Name] = option(
        "auto", "HOW", "How classes are weighted: none, balanced, search to try both, or auto to balance only an SVM's."
    )
    ranking: Annotated[Literal["combined", "forward", "trees"], Name] = option(
        "combined", "NAME", "How columns are ranked: forward, by what each adds; trees; or both combined."
    )
    budget: int = option(
        300,
        "N",
        "How many candidates each search proposes. By default 300, or fewer on a long table or above 30 classes.",
        ge=1,
        le=10**7,
    )
    patience: int | None = option(None, "N", "Stop a search after this many candidates without a better score.", ge=1)
    seed: int = option(0, "N", "The random seed. The same seed gives the same result.", ge=0, lt=2**32)
    min_features: int = option(1, "N", "The fewest columns to choose.", ge=1)
    max_features: int | None = option(None, "N", "The most columns to choose.", ge=1)
    costs: Text | dict[str, Any] | None = option(
        None, "FILE", "A CSV or TOML file of the columns' prices, and of bundles paid for once."
    )
    max_cost: float | None = option(None, "X", "The most that the chosen columns may cost.", ge=0)
    families: list[str] = Field(default_factory=list)  # What `auto` stood for when the study began.
    params: dict[str, Any] = Field(default_factory=dict)
    constants: dict[str, Any] = Field(default_factory=dict)


class StudySettings(SearchSettings, ScoringSettings, PreparationSettings, TableSettings):
    """All that decides the result."""


class TrackingSettings(Section):
    """What goes to MLflow."""

    tracking_uri: str | None = option(
        None, "URI|none", "The MLflow store, or none. By default MLFLOW_TRACKING_URI, else sqlite:///mlflow.db."
    )
    experiment: Text = option("swarmsift", "NAME", "The MLflow experiment.", min_length=1)
    log_model: bool = option(False, None, "Send the model, which can hold table rows, to a remote store too.")
    # Under an alias, since every pydantic class has a method called `register`.
    registered_name: Annotated[Text, AfterValidator(_registered_name)] = option(
        "", "NAME", "Register the model in MLflow under this name. It implies --log-model.", alias="register"
    )


class RunSettings(TrackingSettings):
    """How a study runs. A resume may change these."""

    engine: Literal["tune", "inline"] = option(
        "tune", "tune|inline", "Run on Ray Tune, or on threads in this process, which start sooner."
    )
    pack: Annotated[Literal["1", "auto"], BeforeValidator(str)] = option(
        "1", "1|auto", "Candidates in each Tune trial: one, or as many as keep the workers busy."
    )
    workers: int | None = option(None, "N", "Candidates at a time. By default, one for each CPU.", ge=1)
    time_limit: Annotated[float, BeforeValidator(_seconds), Field(ge=0)] | None = option(
        None, "TIME", "Finish with the best so far after about this long, such as 90s or 2h. 0 is no limit."
    )
    verbose: bool = option(False, None, "Show Ray's and MLflow's own messages.")
    address: Annotated[str, AfterValidator(_address)] | None = option(
        None, "HOST:PORT", "A running Ray cluster, or auto to find it. By default, Ray starts on this machine."
    )


class Settings(RunSettings, StudySettings):
    """All the settings of a study."""

    data: Text
    table: Text | None = option(None, "FILE", "Run a study TOML on this table in place of its own.")
    out: Text | None = option(None, "DIR", "The study folder. By default, a new one under ./studies.")
    pick: float | None = None  # The limit of the point on the front that was taken as the model.
    adapted: dict[str, int | float] | None = None  # The folds and the budget that the table's shape decided.

    @classmethod
    def gather(cls, data: str | Path, overrides: dict[str, Any]) -> "Settings":
        """`data` is a table, a sample's name or a study TOML. Overrides that are None were not given."""
        given = {key: value for key, value in overrides.items() if value is not None}
        path, table = Path(data).expanduser(), given.pop("table", None)
        if "folds" in given and "holdout" in given:
            raise InputError("Give --folds or --holdout, not both: a holdout split takes the place of the folds.")
        if path.suffix.lower() != ".toml":
            if table is not None:
                raise InputError(f"--table replaces a study TOML's table, and {data} is no TOML.")
            return cls.of({**given, "data": data})
        stored = read_study_file(path)
        from swarmsift.tables.read.samples import SAMPLES

        if stored.get("data") == FRAME and not table and not (path.parent / FRAME).exists():
            raise InputError(f"{data} is of a study of a frame in Python. Name a file to run it on with --table.")
        for found_by_a_run in ("pick", "families"):
            stored.pop(found_by_a_run, None)
        if table or given.keys() & {"race", "time"}:
            _drop_adapted(stored)
        if "folds" in given:
            stored.pop("holdout", None)
        for key in ("data", "out", "costs"):
            if isinstance(stored.get(key), str) and not (key == "data" and stored[key] in SAMPLES):
                stored[key] = path.parent / Path(stored[key]).expanduser()
        _drop_overruled(stored, given)
        return cls.of(stored | given | ({"data": table} if table else {}))

    def changed(self, **changes: Any) -> "Settings":
        """What was left open stays so."""
        return self.of(
            self.model_dump(exclude_unset=True) | {key: value for key, value in changes.items() if value is not None}
        )


def _drop_adapted(stored: dict[str, Any]) -> None:
    """What suited the first study's rows is decided anew, unless it has been edited since."""
    adapted = stored.pop("adapted", {})
    if not isinstance(adapted, dict):
        return
    unedited = [key for key, value in adapted.items() if key in stored and stored[key] == value]
    for key in unedited:
        del stored[key]
    if "holdout" in unedited:  # It stood in for the folds, which were left open too.
        stored.pop("folds", None)


def _drop_overruled(stored: dict[str, Any], given: dict[str, Any]) -> None:
    """A study file's constants and params belong to the searcher and the model that it names."""
    searcher = stored.get("searcher", Settings.model_fields["searcher"].default)
    if given.get("searcher", searcher) != searcher:
        stored.pop("constants", None)
    if "model" in given and given["model"] != stored.get("model") and isinstance(stored.get("params"), dict):
        from swarmsift.settings.params import flat_params, params_for  # It loads NumPy, which --help need not.

        params = flat_params(stored["params"], stored.get("model"))
        stored["params"] = params_for(str(given["model"]), params, keep_shared="model" not in stored)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None


def read_study_file(path: Path) -> dict[str, Any]:
    values = read_toml(path)
    version = values.pop("format", FORMAT_VERSION)
    if version not in (1, FORMAT_VERSION):
        raise InputError(f"{path} has format {version!r}, and this swarmsift reads {FORMAT_VERSION}. Upgrade it.")
    values = {key.replace("-", "_"): value for key, value in values.items()}
    return from_format_1(values) if version == 1 else values
