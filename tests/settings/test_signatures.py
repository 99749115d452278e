import inspect
import re

import pytest

import swarmsift
from swarmsift import api
from swarmsift.search import tune_searcher
from swarmsift.sections import fields_by_key
from swarmsift.settings import RunSettings, Settings, TrackingSettings
from swarmsift.settings.descriptions import describe_setting
from swarmsift.tables.settings import EvaluationSettings, FileSettings, TableSettings

SECTIONS = {
    api.inspect: TableSettings,
    api.run: Settings,
    api.compare: Settings,
    api.resume: RunSettings,
    api.sync: TrackingSettings,
    api.predict: FileSettings,
    api.evaluate: EvaluationSettings,
}
AS_IN_RUN = [api.inspect, api.compare]  # Their docstrings refer to its parameters.
SEARCHERS = [tune_searcher.PSOSearcher, tune_searcher.GASearcher, tune_searcher.GOASearcher]
FUNCTIONS = [getattr(swarmsift, name) for name in swarmsift.__all__ if name.islower()]


def documented(thing, heading="Args"):
    """The entries of one of a docstring's sections."""
    section = inspect.getdoc(thing).partition(f"{heading}:\n")[2].partition("\n\n")[0]
    entries = re.findall(r"^    \**(\w+): (.*(?:\n {8}.*)*)", section, re.MULTILINE)
    return {name: " ".join(text.split()) for name, text in entries}


def options_of(section):
    return {name: field for name, field in fields_by_key(section).items() if field.description}


def defaults_of(thing):
    return {name: parameter.default for name, parameter in inspect.signature(thing).parameters.items()}


@pytest.mark.parametrize("thing", [*FUNCTIONS, *SEARCHERS, swarmsift.SiftSearchCV, swarmsift.Stopped])
def test_each_parameter_is_in_the_signature_and_the_docstring(thing):
    parameters = inspect.signature(thing).parameters
    assert not any(one.kind == one.VAR_KEYWORD for one in parameters.values())
    elsewhere = documented(api.run).keys() & parameters.keys() if thing in AS_IN_RUN else set()
    assert documented(thing).keys() | elsewhere == parameters.keys()


@pytest.mark.parametrize(("function", "section"), SECTIONS.items())
def test_each_setting_is_a_keyword_that_defaults_to_not_given(function, section):
    defaults = defaults_of(function)
    assert {name: defaults.get(name, "missing") for name in options_of(section)} == dict.fromkeys(options_of(section))


@pytest.mark.parametrize("name", ["Result", "Evaluation", "Comparison", "Explanation"])
def test_each_field_of_a_result_is_in_its_docstring(name):
    record = getattr(swarmsift, name)
    assert documented(record, "Attributes").keys() == record.model_fields.keys()


def test_run_takes_nothing_but_settings():
    assert defaults_of(api.run).keys() - fields_by_key(Settings).keys() == {"observer"}


@pytest.mark.parametrize("function", [function for function in SECTIONS if function not in AS_IN_RUN])
def test_a_docstring_describes_a_setting_as_the_model_does(function):
    entries = documented(function)
    for name, field in options_of(SECTIONS[function]).items():
        text = describe_setting(field, with_default=function not in (api.resume, api.sync))
        text = re.sub(r"--([a-z-]+)", lambda option: f"`{option[1].replace('-', '_')}`", text)
        assert entries[name].startswith(text), f"{name}: {text}"


@pytest.mark.parametrize("searcher", SEARCHERS)
def test_a_tune_searcher_has_its_algorithms_constants_and_passes_them_on(searcher):
    shared = defaults_of(tune_searcher.AlgorithmSearcher)
    del shared["constants"]
    assert defaults_of(searcher) == shared | searcher.algorithm_type.constants_type().model_dump()
    assert searcher("abc", population=7)._algorithm.constants.population == 7


@pytest.mark.parametrize(
    ("function", "arguments", "wrong", "right"),
    [
        (api.run, ["wdbc"], "max_feature", "max_features"),
        (api.compare, ["wdbc"], "searchrs", "searchers"),
        (api.resume, ["study"], "worker", "workers"),
        (api.pick, ["study"], "maxcost", "max_cost"),
        (api.predict, ["study", "wdbc"], "seperator", "separator"),
        (api.sync, ["study"], "tracking_url", "tracking_uri"),
    ],
)
def test_a_misspelt_keyword_gets_a_suggestion(function, arguments, wrong, right):
    with pytest.raises(swarmsift.InputError, match=f"Did you mean '{right}'"):
        function(*arguments, **{wrong: 1})


@pytest.mark.parametrize("function", [api.resume, api.pick])
def test_a_stored_study_cannot_be_given_another_model(function):
    with pytest.raises(swarmsift.InputError, match="'model' cannot be changed"):
        function("study", model="svm")
