import re
import runpy

import pytest

from swarmsift.engines.ray_session import ray_session
from swarmsift.search import ALGORITHMS
from swarmsift.settings import RunSettings
from swarmsift.trainables.models import CLASSIFIERS
from tests.support import ROOT
from tests.support.tutorials import Step


@pytest.mark.parametrize("name", ["first_study", "estimator_in_a_pipeline", "add_a_searcher", "add_a_model"])
def test_an_example_runs_and_reports_a_good_score(name, capsys):
    try:
        runpy.run_path(ROOT / "examples" / f"{name}.py")
    finally:
        ALGORITHMS.pop("hill-climb", None)
        CLASSIFIERS.pop("tree", None)
    assert float(re.search(r"(AUC|rows:) (\d\.\d+)", capsys.readouterr().out)[2]) > 0.85


def test_the_tuner_example_runs():
    with ray_session(RunSettings(workers=1)):
        results = runpy.run_path(ROOT / "examples" / "own_tuner.py", run_name="__main__")["results"]
    assert (len(results), results.num_errors) == (12, 0)


@pytest.mark.parametrize("output", ["2 columns: AUC 0.850", "3 columns: AUC 0.820", "2 columns: AUC 0.820, or less"])
def test_a_tutorials_check_allows_for_rounding_and_wrapping_and_nothing_else(output):
    step = Step("swarmsift show", "...\n2 columns: AUC 0.820\n")
    step.check("Searching\n2 columns:\n  AUC 0.821\n")
    with pytest.raises(AssertionError):
        step.check(output)
