"""With --outer 1, nothing may speak of several outer folds."""

import re
from pathlib import Path

import swarmsift
from swarmsift.cli.summary import describe
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.workflow.syncing import in_words
from tests.support.pages import Page, report
from tests.support.studies import QUICK, study
from tests.support.tables import clinic, cohort

OF_SEVERAL = re.compile(r".{0,40}(outer folds?|(each|every) (outer|fold)|by fold|the folds\b(?!, where)).{0,40}", re.I)


def all_that_is_said(result):
    return " ".join([report(result).text, *describe(result), *in_words(StudyFolder(result.folder).read_result())])


def test_a_study_speaks_of_its_one_outer_search_before_and_after_a_pick():
    table = cohort(400)[0].assign(weight=[1, 2] * 200)
    options = {"by": "smoker", "reference": "pressure", "weights": "weight", "duration": "years", "horizon": 5}
    first = study(table, outer=1, model="logistic,naive-bayes", budget=8, **options)
    assert "counts are of the held-out fifth alone" in report(first).text
    assert not OF_SEVERAL.search(all_that_is_said(first))
    assert not OF_SEVERAL.search(all_that_is_said(swarmsift.pick("study", max_features=1)))


def test_a_comparison_in_order_of_time_says_what_its_intervals_cannot_show():
    options = QUICK | {"outer": 1, "time": "day", "model": "logistic", "budget": 4}
    swarmsift.compare(clinic(200).assign(day=range(200)), out="both", searchers="sift,random", seeds=1, **options)
    text = Page(Path("both/report.html").read_text()).text
    assert all(said in text for said in ("the latest fifth", "paired by block", "do not show how periods differ"))
