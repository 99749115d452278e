import warnings
from pathlib import Path

import pytest

import swarmsift
from swarmsift.report import methods_options, methods_validation
from swarmsift.settings import Settings, StudySettings
from tests.support.pages import Page, report
from tests.support.studies import QUICK, study


class WithNewOptions(Settings):
    follow_up: float | None = None
    wards: list[str] = []  # noqa: RUF012
    blinded: bool = True


def test_a_setting_that_the_methods_have_never_heard_of_appears_unless_it_is_at_its_default():
    assert methods_options.changed(WithNewOptions(data="private/table.csv", workers=3, tracking_uri="secret")) == []
    settings = WithNewOptions(data="", follow_up=2.5, wards=["east", "west"], blinded=False, time_limit=60)
    assert methods_options.changed(settings) == [
        "--time-limit 60",
        "--follow-up 2.5",
        "--wards east, west",
        "--no-blinded",
    ]


@pytest.mark.parametrize("name", sorted(set(StudySettings.model_fields) - methods_options.IN_PROSE))
def test_every_setting_that_decides_the_result_is_listed(name):
    settings = Settings(data="").model_copy(update={name: "other"})
    with warnings.catch_warnings(action="ignore"):  # The value is of no setting's type.
        assert methods_options.changed(settings) == [f"--{name.replace('_', '-')} other"]


def test_the_prose_tells_how_the_table_was_read_and_what_the_list_leaves_to_it(table):
    options = {"missing": ["glucose=0"], "drop": ["noise 2"], "skip_lines": ["5-7"], "costs": {"glucose": 12.5}}
    own = {"params": {"C": 0.25}, "constants": {"population": 7}}
    text = report(study(table, model="logistic", budget=7, outer=0, **options, **own)).text.partition("Methods")[2]
    for said in (
        "lines of the file were left out: 5-7.",
        "excluded beforehand: noise 2.",
        "treated as missing: glucose=0.",
        "The search used “sift”",
        "population = 7",
        "with C = 0.25",
        "glucose (12.5)",
        "--skip-lines 5-7",
    ):
        assert said in text


def test_a_comparison_gives_each_searchers_constants_and_the_shared_options(table):
    options = QUICK | {"model": "logistic", "budget": 4, "drop": ["ward"], "constants": {"elite": 2, "population": 4}}
    swarmsift.compare(table, out="both", searchers="ga,sift", seeds=1, **options)
    text = Page(Path("both/report.html").read_text()).text
    of_ga, of_sift = text.partition("“ga”")[2].split("“sift”")
    assert "elite = 2" in of_ga
    assert "elite" not in of_sift
    assert all(said in of_sift for said in ("population = 4", "--drop ward", "--budget 4"))
    assert "--searcher" not in text


@pytest.mark.parametrize(
    ("settings", "ours"),
    [
        ({"task": "regression"}, "we applied it to cross-validation folds."),
        ({"task": "regression", "time": "day"}, "we adapted it to folds in time order"),
        ({"task": "classification"}, "jackknife"),
    ],
)
def test_nadeau_and_bengio_are_cited_for_the_correction_and_the_rest_is_called_ours(settings, ours):
    theirs, _, rest = methods_validation.intervals(Settings(data="", **settings)).partition("(Nadeau and Bengio, 2003)")
    assert theirs.endswith("That correction was derived for repeated random splits ")
    assert ours in rest
