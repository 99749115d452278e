from swarmsift.study.baselines import baseline_plan
from swarmsift.workflow.in_memory import make_study
from tests.support.tables import clinic


def baseline_proposals(n_classes, **options):
    table = clinic(400).assign(outcome=[f"kind {row % n_classes}" for row in range(400)])
    plan = baseline_plan(make_study(table, target="outcome", **options).problem, 1)
    (budget,), proposals = plan.budgets, []
    algorithm = plan.algorithm(plan.space, horizon=budget, seed=0, **plan.constants)
    while len(proposals) < budget:
        generation = algorithm.ask()
        algorithm.tell([0.7] * len(generation))
        proposals += generation
    return proposals[:budget]


def test_the_baseline_of_many_classes_tries_as_many_settings_on_one_partition():
    many, few = baseline_proposals(40), baseline_proposals(20, model="logistic,svm,lightgbm")
    assert {candidate.partition for candidate in many} == {0}
    assert len(many) == len([candidate for candidate in few if not candidate.partition]) == 15
    assert len(baseline_proposals(40, model="svm")) == 40
