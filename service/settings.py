"""One typed model behind the command-line options, the study TOML and the Python keywords."""

import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from swarmsift.errors import InputError, suggest
from swarmsift.sections import Section, Text, option
from swarmsift.tables.settings import TableSettings

FORMAT_VERSION = 1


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
    params: dict[str, Any] = Field(default_factory=dict)
    constants: dict[str, Any] = Field(default_factory=dict)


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
    pack: Annotated[Literal["1", "auto"], BeforeValidator(str)] = option(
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
