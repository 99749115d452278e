"""When a study asks for more workers than it has. `tests/cluster/test_autoscaling.py` has a real autoscaler."""

from types import SimpleNamespace

import pytest

from swarmsift.engines.demand import Demand
from swarmsift.trainables.tasks import Outcome


class Simulation:
    """Two workers on a cluster of two CPUs, with tasks of a second."""

    def __init__(self, tasks_left=100_000, breadth=180, time_limit=None, is_shared=True):
        self.now, self.notes = 0.0, []
        self.cluster = SimpleNamespace(cpus=lambda: 2, free_cpus=0, is_shared=is_shared)
        agenda = SimpleNamespace(tasks_left=tasks_left, breadth=breadth)
        self.demand = Demand(self.cluster, agenda, time_limit, self.notes.append, lambda: self.now)

    def wanted_after(self, seconds, held=2, task_seconds=1.0, busy_share=1.0):
        end = self.now + seconds
        while self.now < end:
            self.demand.workers(held)
            self.now += task_seconds / busy_share
            self.demand.record([Outcome(seconds=task_seconds)] * held)
        return self.demand.workers(held)


def test_a_long_study_asks_for_more_as_its_workers_arrive_and_says_so():
    study = Simulation()
    assert study.wanted_after(100) == 2
    assert study.wanted_after(100) == study.wanted_after(1000) == 8
    assert ["asks for 8 workers" in note for note in study.notes] == [True]
    assert [study.wanted_after(200, held) for held in (8, 32, 128)] == [32, 128, 180]


@pytest.mark.parametrize(
    ("situation", "wanted"),
    [
        ({"tasks_left": 800}, 2),
        ({"tasks_left": 1500}, 5),
        ({"breadth": 3}, 3),
        ({"time_limit": 400}, 2),
        ({"time_limit": 4000}, 8),
        ({"is_shared": False}, 2),
    ],
    ids=str,
)
def test_it_asks_only_for_workers_that_would_have_work(situation, wanted):
    assert Simulation(**situation).wanted_after(600) == wanted


def test_it_asks_for_none_while_its_workers_wait_for_the_driver():
    assert Simulation().wanted_after(600, busy_share=0.5) == 2


def test_a_slow_start_does_not_make_a_study_long():
    study = Simulation(tasks_left=2000)
    study.wanted_after(100, task_seconds=30)
    assert study.wanted_after(200, task_seconds=0.1) == 2


def test_it_takes_the_free_cpus_and_does_not_count_another_jobs():
    study = Simulation()
    study.cluster.cpus, study.cluster.free_cpus = lambda: 64, 3
    assert study.demand.workers(held=0) == 3
    study.cluster.free_cpus = 0
    assert [study.demand.workers(held) for held in (1, 3)] == [3, 3]
    study.cluster.free_cpus = 8
    assert study.demand.workers(held=3) == 11
