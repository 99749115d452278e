import pickle
from dataclasses import replace

import numpy as np
from ray import cloudpickle

from swarmsift.trainables.problem import for_workers
from tests.support.problems import scores, set_up


def test_workers_read_one_table_in_place_and_score_as_the_driver_would():
    """Ray hands a node's workers the buffers of pickle's protocol 5, read-only, from its shared memory."""
    problem, candidate = set_up("average")
    buffers = []
    sent = cloudpickle.dumps(
        for_workers({"a": problem, "b": replace(problem, seed=1)}), 5, buffer_callback=buffers.append
    )
    shared = [np.frombuffer(buffer.raw().tobytes(), np.uint8) for buffer in buffers]
    received = pickle.loads(sent, buffers=shared)
    table = received["a"].coded_table.values
    assert received["b"].coded_table.values is table
    assert received["a"].features.empty
    assert any(np.shares_memory(table, buffer) for buffer in shared)
    assert scores(received["a"], candidate) == scores(problem, candidate)
