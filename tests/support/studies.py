"""Small studies, and what they leave in their folders."""

import os
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import swarmsift
from swarmsift import Stopped
from swarmsift.engines.inline import InlineEngine
from swarmsift.observer import Observer
from swarmsift.workflow.in_memory import make_study

QUICK = {"target": "outcome", "engine": "inline", "tracking_uri": "none", "budget": 40, "folds": 3, "outer": 2}


def study(data, out="study", **options):
    return swarmsift.run(data, out=out, **QUICK | options)


def result_of(data, **options):
    """As `study`, for a test that needs no folder, report or saved model."""
    return make_study(data, **QUICK | options).run(InlineEngine())


def query(folder, statement):
    with closing(sqlite3.connect(f"file:{Path(folder) / 'journal.sqlite'}?mode=ro", uri=True)) as journal:
        return journal.execute(statement).fetchall()


def outcome_count(folder):
    return query(folder, "SELECT count(*) FROM outcomes")[0][0] if Path(folder, "study.toml").exists() else 0


def answer(folder):
    """All that the seed is meant to decide."""
    return Path(folder, "candidates.csv").read_text(), Path(folder, "result.json").read_text()


class StopAfter(Observer):
    def __init__(self, proposals=float("inf")):
        self.proposals, self.notes = proposals, []

    def progress(self, settled, total, best_score):
        if settled >= self.proposals:
            self.proposals = float("inf")
            os.kill(os.getpid(), signal.SIGTERM)

    def note(self, message):
        self.notes.append(message)


def stopped_study(table, out="study", after=20, **options):
    with pytest.raises(Stopped):
        study(table, out, observer=StopAfter(after), workers=1, **options)


def candidates(folder="study"):
    return pd.read_csv(f"{folder}/candidates.csv")


def distinct_candidates(folder="study"):
    rows = candidates(folder)
    return rows.drop_duplicates(rows.columns.drop("index"))
