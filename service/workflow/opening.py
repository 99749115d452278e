"""Opens a study's model. Where the installed libraries cannot load it, the stored choice is fitted again."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from swarmsift.delivery.predict import DeliveredModel
from swarmsift.delivery.recorded import answers_as_recorded, other_versions
from swarmsift.errors import InputError, StudyError
from swarmsift.settings.objects import is_label
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.tables.settings import FileSettings


def open_model(folder: StudyFolder, trust: bool, note: Callable[[str], None]) -> DeliveredModel:
    """Writes nothing, and runs no code from the folder without `trust`."""
    result, others = folder.finished_result(), " and ".join(other_versions(folder.model_folder))
    fault = f"was saved with {others}" if others else "cannot be loaded"
    unchecked, cause = None, None
    try:
        stored = DeliveredModel(folder, trust)
        if not others or answers_as_recorded(stored, folder.model_folder):
            return stored
        unchecked = _once_it_answers(stored)
    except InputError:  # It is not trusted. Another version may have types that this one does not know.
        if not others or is_label(result.model):
            raise
    except Exception as error:  # Another version's objects, and a damaged file, fail in any way.
        cause = error
    from swarmsift.workflow.refitting import refit  # It imports all the searchers and models.

    try:
        model = DeliveredModel(folder, trust, refit(folder))
    except (InputError, StudyError, OSError) as error:
        if unchecked:
            note(f"The model {fault}, so its answers may differ from the study's. See model/requirements.txt.")
            return unchecked
        detail = f" ({cause})" if cause else ""
        raise StudyError(
            f"The model in {folder.model_folder} {fault}{detail}. Nor can it be fitted again: {error} "
            f"Restore the folder from a copy, or install {folder.model_folder / 'requirements.txt'}."
        ) from error
    note(
        f"The stored model {fault}, so it was fitted again from the study's table, with the same columns, settings "
        "and threshold. Its answers may differ a little."
    )
    return model


def _once_it_answers(model: DeliveredModel) -> DeliveredModel:
    """Another version's object may load, and then lack what it needs to predict."""
    gaps = pd.DataFrame(np.nan, index=[0], columns=model.inputs)
    model.predict(gaps, FileSettings(), note=lambda text: None)
    return model
