"""One typed model behind the command-line options, the study TOML and the Python keywords."""

import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from swarmsift.errors import InputError, suggest

FORMAT_VERSION = 1
M = TypeVar("M", bound=BaseModel)


def _text(value: Any) -> Any:
    # A header-less file's columns and many labels are numbers, which people write without quotes.
    return str(value) if isinstance(value, int | float | Path) else value


def _texts(value: Any) -> Any:
    return [_text(item) for item in value] if isinstance(value, list | tuple) else [_text(value)]


def _among(name: str, known: Collection[str]) -> str:
    if name.lower() not in known:
        raise ValueError(f"{name!r} is not known. {suggest(name, known)}")
    return name.lower()


def _searcher(name: str) -> str:
    from swarmsift.search import ALGORITHMS

    return _among(name, ALGORITHMS)


def _model(name: str) -> str:
    from swarmsift.trainables.models import MODELS

    return _among(name, MODELS)


def _metric(name: str) -> str:
    from swarmsift.trainables.metrics import METRICS

    return _among(name, METRICS)


def _outer(count: int) -> int:
    if count == 1:
        raise ValueError("one fold gives no estimate: use 2 or more, or 0 to skip it")
    return count


def _address(address: str) -> str:
    if "://" in address:
        raise ValueError(
            "the driver must run on a node of the cluster: use auto or HOST:PORT there, "
            "or `ray submit` or `ray job submit` from elsewhere."
        )
    return address


Text = Annotated[str, BeforeValidator(_text)]
Texts = Annotated[list[str], BeforeValidator(_texts)]


def option(default: Any, metavar: str | None, description: str, **limits: Any) -> Any:
    """A setting that is also a command-line option."""
    return Field(default, description=description, json_schema_extra={"metavar": metavar}, **limits)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def of(cls, values: dict[str, Any]) -> Self:
        return validated(cls, {key: value for key, value in values.items() if value is not None})


class FileSettings(Section):
    """Reading the file"""

    names: Texts = option([], "A,B", "Names for all the columns, in order.")
    header: bool | None = option(None, None, "Whether the first row holds names. Detected by default.")
    decimal: Literal[".", ","] | None = option(None, "MARK", "The decimal mark. Detected by default.")


class TableSettings(FileSettings):
    """Columns"""

    target: Text | None = option(None, "COL", "The column to predict.")
    positive: Texts = option([], "A[,B]", "The positive class. All other labels become the negative one.")
    groups: Text | None = option(None, "COL", "Rows that share this column's value stay in one fold.")
    drop: Texts = option([], "A,B", "Columns to leave out.")
    keep: Texts = option([], "A,B", "Columns that every subset must hold.")
    categorical: Texts = option([], "A,B", "Columns to read as categories.")
    numeric: Texts = option([], "A,B", "Columns to read as numbers. Any word in them is a gap.")
    missing: Texts = option([], "COL=VALUE", "A value that stands for a gap. Without COL=, in every column.")


class RangeSetting(Section):
    low: float
    high: float
    log: bool = False


class SearchSettings(Section):
    """Search"""

    searcher: Annotated[str, AfterValidator(_searcher)] = option("pso", "NAME", "pso, ga, goa, tpe or random.")
    model: Annotated[str, AfterValidator(_model)] = option("svm", "NAME", "svm or adaboost.")
    budget: int = option(300, "N", "Proposals in each search, duplicates included.", ge=1, le=10**7)
    seed: int = option(0, "S", "Decides the folds and the search.", ge=0, lt=2**32)
    metric: Annotated[str, AfterValidator(_metric)] = option("roc_auc", "NAME", "What the search maximises.")
    folds: int = option(5, "K", "Folds that score each candidate.", ge=2, le=100)
    outer: Annotated[int, AfterValidator(_outer)] = option(
        5, "K", "Outer folds for the estimate; 0 skips it.", ge=0, le=100
    )
    min_features: int = option(1, "N", "The smallest subset.", ge=1)
    max_features: int | None = option(None, "N", "The largest subset.", ge=1)
    params: dict[str, Any] = {}
    constants: dict[str, Any] = {}


class TrackingSettings(Section):
    """Tracking"""

    tracking_uri: str | None = option(
        None, "URI|none", "The MLflow store. By default MLFLOW_TRACKING_URI, else sqlite:///mlflow.db."
    )
    experiment: Text = option("swarmsift", "NAME", "The MLflow experiment.", min_length=1)
    log_model: bool = option(False, None, "Send the model, which can hold table rows, to a remote store too.")


class RunSettings(TrackingSettings):
    """Running"""

    engine: Literal["tune", "inline"] = option("tune", "tune|inline", "Ray Tune, or threads in this process.")
    pack: Annotated[Literal["1", "auto"], BeforeValidator(_text)] = option(
        "1", "1|auto", "One candidate a trial, or as many as keep the workers busy."
    )
    workers: int | None = option(None, "N", "Candidates at a time. By default, one for each CPU.", ge=1)
    address: Annotated[str, AfterValidator(_address)] | None = option(
        None, "RAY", "A running Ray cluster: auto or HOST:PORT. By default, local."
    )


class Settings(RunSettings, SearchSettings, TableSettings):
    """Study"""

    data: Text
    out: Text | None = option(None, "DIR", "The study folder. By default, a new one under ./studies.")

    @classmethod
    def gather(cls, data: str | Path, overrides: dict[str, Any]) -> "Settings":
        """`data` is a table, a sample's name or a study TOML. Overrides that are None were not given."""
        given = {key: value for key, value in overrides.items() if value is not None}
        path = Path(data).expanduser()
        if path.suffix.lower() != ".toml":
            return cls.of({**given, "data": data})
        stored = read_toml(path)
        from swarmsift.tables.samples import SAMPLES

        for key in ("data", "out"):
            if isinstance(stored.get(key), str) and not (key == "data" and stored[key] in SAMPLES):
                stored[key] = path.parent / Path(stored[key]).expanduser()
        # These belong to the searcher and the model that the file names.
        for key, dependent in (("searcher", "constants"), ("model", "params")):
            in_file = stored.get(key, cls.model_fields[key].default)
            if given.get(key, in_file) != in_file:
                stored.pop(dependent, None)
        return cls.of(stored | given)

    def changed(self, **changes: Any) -> "Settings":
        return self.of(self.model_dump() | {key: value for key, value in changes.items() if value is not None})


def read_toml(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    if (version := values.pop("format", FORMAT_VERSION)) != FORMAT_VERSION:
        raise InputError(f"{path} has format {version!r}, and this swarmsift reads {FORMAT_VERSION}. Upgrade it.")
    return {key.replace("-", "_"): value for key, value in values.items()}


def validated(model: type[M], values: dict[str, Any], prefix: str = "") -> M:
    """The model, or an `InputError` about the first fault."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A misspelt key also makes a required one go missing, and is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    key = str(fault["loc"][0])
    if fault["type"] == "extra_forbidden":
        raise InputError(f"Unknown setting {prefix + key!r}. {suggest(key, model.model_fields)}")
    if fault["type"] == "missing":
        raise InputError(f"The setting {prefix + key!r} is missing.")
    reason = fault["ctx"]["error"] if fault["type"] == "value_error" else f"{fault['msg']}, not {fault['input']!r}."
    raise InputError(f"Bad value for {prefix + key!r}: {reason}")
