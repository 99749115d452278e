"""A study as it is read back from its folder."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from swarmsift.settings import Settings
from swarmsift.settings.objects import PythonObjects
from swarmsift.storage.snapshot import load_snapshot
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study.journal import Journal
from swarmsift.trainables.folds import Scope
from swarmsift.workflow.creation import StudyInputs
from swarmsift.workflow.problem import build_problem


def load_inputs(
    folder: StudyFolder, settings: Settings, objects: PythonObjects, siblings: Sequence[StudyInputs] = ()
) -> StudyInputs:
    """`siblings` are other studies of its comparison, whose table it shares."""
    dataset = replace(siblings[0].dataset, schema=folder.read_schema()) if siblings else load_snapshot(folder)
    with Journal.open(folder.journal_file) as journal:
        scopes = journal.scopes()
    _, problem = build_problem(settings, dataset.features, dataset.target, scopes, objects, groups=dataset.groups)
    return sharing(StudyInputs(settings, dataset, problem), siblings)


def sharing(inputs: StudyInputs, siblings: Sequence[StudyInputs]) -> StudyInputs:
    """With the very table of the other studies of its comparison and, where they are equal, their folds."""
    if not siblings:
        return inputs
    first, problem = siblings[0], inputs.problem
    alike = (other.problem.scopes for other in siblings if _are_equal(other.problem.scopes, problem.scopes))
    problem = replace(
        problem, features=first.problem.features, target=first.problem.target, scopes=next(alike, problem.scopes)
    )
    return StudyInputs(inputs.settings, replace(inputs.dataset, features=first.dataset.features), problem)


def _are_equal(ours: list[Scope], theirs: list[Scope]) -> bool:
    return len(ours) == len(theirs) and all(
        np.array_equal(one.outer, other.outer) and np.array_equal(one.inner, other.inner)
        for one, other in zip(ours, theirs, strict=True)
    )
