import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.svm import SVC

import swarmsift
from swarmsift import InputError, Stopped
from swarmsift.storage.study_folder import StudyFolder
from tests.support.pages import Page
from tests.support.processes import flags
from tests.support.studies import QUICK, StopAfter, answer, study

SMALL = {key: value for key, value in QUICK.items() if key != "model"} | {"seeds": 1, "budget": 10}


def stored(folder):
    return json.loads(Path(folder, "result.json").read_text())


def params(name):
    return StudyFolder(f"both/{name}-seed-0").read_settings().params


def test_models_share_folds_and_each_has_its_own_baseline(cli, table):
    ran = cli("compare", table, *flags(**SMALL, models="logistic,Naive_Bayes", out="both"))
    study(table, "alone", model="naive-bayes", budget=10)
    assert answer("both/naive-bayes-seed-0") == answer("alone")
    logistic, bayes = stored("both/logistic-seed-0"), stored("alone")
    first, second = stored("both")["searchers"]
    assert (second["name"], second["searcher"], second["model"]) == ("naive-bayes", "sift", "naive-bayes")
    paired = np.subtract(bayes["estimate"]["folds"], logistic["estimate"]["folds"])
    assert second["against_first"]["folds"] == pytest.approx(paired)
    assert second["against_baseline"] == bayes["difference"]
    assert first["baseline"] == logistic["baseline"] != second["baseline"]
    page = Page(Path("both/report.html").read_text()).text
    assert all(words in text for text in (ran.stdout, page) for words in ("naive-bayes, all columns", "logistic"))
    assert "Gaussian naive Bayes" in page


class StopInThirdStudy(StopAfter):
    def note(self, message):
        if message.startswith("Study 3"):
            self.proposals = 2


def test_models_cross_with_searchers_and_resume(table):
    crossed = SMALL | {"models": ["logistic", "lda"], "searchers": "ga,random"}
    unbroken = swarmsift.compare(table, out="unbroken", **crossed)
    assert [one.name for one in unbroken.searchers] == ["ga-logistic", "random-logistic", "ga-lda", "random-lda"]
    with pytest.raises(Stopped):
        swarmsift.compare(table, out="both", observer=StopInThirdStudy(), **crossed)
    swarmsift.resume("both")
    assert stored("both") == stored("unbroken")


def test_all_searchers_of_a_model_share_one_baseline():
    options = SMALL | {"target": None, "outer": 3}
    first, second = swarmsift.compare("iris", models="logistic", searchers="pso,correlation", **options).searchers
    assert first.baseline == second.baseline
    assert second.against_baseline.mean == pytest.approx(second.estimate.mean - first.baseline.mean)


def test_a_parameter_goes_to_the_studies_that_have_it(table):
    given = {"svm": {"gamma": 0.5}, "C": 2.0}
    swarmsift.compare(table, out="both", models="svm,lda,auto", params=given, **SMALL | {"budget": 4})
    assert params("svm") == {"C": [2.0], "gamma": [0.5]}
    assert "C" not in params("lda")
    assert [params("auto")[name] for name in ("svm.gamma", "svm.C", "logistic.C")] == [[0.5], [2.0], [2.0]]


def test_a_study_files_parameters_stay_with_its_model_and_its_searcher_is_used(table):
    Path("own.toml").write_text(f'data = "{table}"\nmodel = "svm"\nsearcher = "ga"\n[params]\nC = 2.0\n')
    comparison = swarmsift.compare("own.toml", out="both", models="logistic,svm", **SMALL | {"budget": 4})
    assert {one.searcher for one in comparison.searchers} == {"ga"}
    assert params("svm")["C"] == [2.0] != params("logistic")["C"]


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ({"models": "svm,logistik"}, "logistic"),
        ({"models": ","}, "names no model"),
        ({"models": "svm,lda", "model": "knn"}, "not both"),
        ({"models": "svm,lda", "params": {"gama": 1}}, "gamma"),
        ({"models": "svm,lda", "params": {"lightgbm": {"num_leaves": 4}}}, "lightgbm.num_leaves"),
        ({"models": [SVC(), "lda"]}, "takes names"),
    ],
)
def test_bad_input_writes_nothing(table, bad, words):
    with pytest.raises(InputError, match=words):
        swarmsift.compare(table, **SMALL | bad)
    assert not Path("studies").exists()
