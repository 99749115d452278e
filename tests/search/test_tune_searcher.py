"""Our searchers in a user's own Tuner, on real Ray."""

import itertools
import json
import textwrap
from pathlib import Path
from types import SimpleNamespace

import pytest
from ray import tune
from ray.tune.search import ConcurrencyLimiter

from swarmsift.engines.ray_session import ray_session
from swarmsift.search import GASearcher, GOASearcher, PSOSearcher
from swarmsift.settings import RunSettings
from tests.support.processes import finish, start

FEATURES = list("abcdefgh")


def by_hand(searcher, count, param_space=None, score=lambda config: len(config["features"])):
    searcher.set_search_properties("loss", "min", param_space or {}, num_samples=count)
    configs = []
    for trial in map(str, range(count)):
        configs.append(searcher.suggest(trial))
        searcher.on_trial_complete(trial, {"loss": score(configs[-1])})
    return configs


@pytest.mark.parametrize("searcher", [PSOSearcher, GASearcher, GOASearcher])
def test_tunes_ranges_are_read_and_the_mode_is_obeyed(searcher):
    space = {
        "model": {"C": tune.loguniform(0.1, 10), "layers": [tune.randint(1, 4), 7]},
        "step": tune.quniform(0, 1, 0.25),
        "kind": tune.choice([{"a": 1}, None]),
    }
    configs = by_hand(searcher(FEATURES, seed=0, keep=["c"], population=8), 120, space)
    assert {config["model"]["layers"][0] for config in configs} <= {1, 2, 3}
    assert {config["step"] for config in configs} <= {0, 0.25, 0.5, 0.75, 1}
    assert all(0.1 <= config["model"]["C"] <= 10 and config["kind"] in ({"a": 1}, None) for config in configs)
    assert all("c" in config["features"] and config["model"]["layers"][1] == 7 for config in configs)
    assert sum(len(config["features"]) for config in configs[-8:]) / 8 < 3


@pytest.mark.parametrize("domain", [tune.grid_search([1, 2]), tune.randn()])
def test_a_range_that_cannot_be_searched_is_refused(domain):
    with pytest.raises(ValueError, match="use"):
        by_hand(PSOSearcher(FEATURES), 1, {"x": domain})


def test_trials_that_a_restore_dropped_are_proposed_again(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0.0)
    monkeypatch.setattr("swarmsift.search.tune_searcher.time", clock)
    searcher = PSOSearcher(FEATURES, metric="loss", mode="min", population=2)
    first, _ = searcher.suggest("dropped"), searcher.suggest("done")
    searcher.on_trial_complete("done", {"loss": 1})
    searcher.on_trial_complete("done", error=True)
    searcher.save("state")
    searcher.restore("state")
    assert [searcher.suggest(str(n)) for n in range(10)] == [None] * 10
    clock.monotonic = itertools.count(60, 60).__next__
    assert first in [searcher.suggest(str(n)) for n in range(5)]


def test_a_batch_limiter_wider_than_the_population_and_a_failing_trial_still_finish(tmp_path):
    def objective(config):
        try:
            (tmp_path / "failed").touch(exist_ok=False)
        except FileExistsError:
            return {"score": len(config["features"])}
        raise RuntimeError("the first trial fails")

    with ray_session(RunSettings(workers=2)):
        searcher = ConcurrencyLimiter(GASearcher(FEATURES, seed=0, population=6), max_concurrent=10, batch=True)
        results = tune.Tuner(
            objective,
            param_space={"C": tune.uniform(0, 1)},
            tune_config=tune.TuneConfig(
                search_alg=searcher, metric="score", mode="max", num_samples=17, reuse_actors=True
            ),
            run_config=tune.RunConfig(storage_path=str(tmp_path), verbose=0),
        ).fit()
    assert (len(results), results.num_errors) == (17, 1)


USERS_SCRIPT = """
    import json, os, signal
    from swarmsift.engines.ray_session import ray_session
    from swarmsift.search import PSOSearcher
    from swarmsift.settings import RunSettings
    from ray import tune

    here, driver = os.getcwd(), os.getpid()

    def objective(config):
        with open(f"{here}/calls", "a") as calls:
            calls.write("x")
        if os.path.getsize(f"{here}/calls") == 8:
            os.kill(driver, signal.SIGINT)
        return {"loss": len(config["features"]) + config["C"]}

    with ray_session(RunSettings(workers=1)):
        if tune.Tuner.can_restore(f"{here}/mine"):
            tuner = tune.Tuner.restore(f"{here}/mine", objective)
        else:
            searcher = PSOSearcher(list("abcdefgh"), seed=4, population=6)
            tuner = tune.Tuner(
                objective,
                param_space={"C": tune.uniform(0, 1)},
                tune_config=tune.TuneConfig(
                    search_alg=searcher, metric="loss", mode="min", num_samples=24, reuse_actors=True
                ),
                run_config=tune.RunConfig(name="mine", storage_path=here, verbose=0),
            )
        json.dump([result.config for result in tuner.fit()], open("configs.json", "w"))
"""


def test_a_restored_tuner_carries_on_with_its_swarm_and_reaches_the_budget():
    Path("mine.py").write_text(textwrap.dedent(USERS_SCRIPT))
    finish(start(program=["mine.py"]))
    assert 8 <= len(Path("calls").read_text()) < 24
    finish(start(program=["mine.py"]))

    unbroken = by_hand(
        PSOSearcher(FEATURES, seed=4, population=6),
        24,
        {"C": tune.uniform(0, 1)},
        lambda config: len(config["features"]) + config["C"],
    )
    restored = json.loads(Path("configs.json").read_text())
    assert sorted((c["C"], c["features"]) for c in restored) == sorted((c["C"], c["features"]) for c in unbroken)
