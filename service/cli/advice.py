"""The commands that a result's summary closes with."""

from swarmsift.paths import shell_path
from swarmsift.settings import FRAME
from swarmsift.settings.objects import is_label
from swarmsift.storage.study_folder import StudyFolder
from swarmsift.study import conclusions
from swarmsift.workflow.saved import SavedResult


def baseline_command(result: SavedResult) -> dict[str, str]:
    """If a baseline model beat the study's own, the command that delivers the better one, by its label."""
    baseline = conclusions.best_baseline(result)
    folder = StudyFolder(result.folder)
    settings = folder.read_settings()
    needs_python = settings.data == FRAME or is_label(settings.model) or is_label(settings.metric)
    if baseline is None or needs_python or settings.max_cost is not None:
        return {}
    command = f"swarmsift run {shell_path(folder.settings_file)} --min-features {result.available_features}"
    if settings.max_features:
        command += f" --max-features {result.available_features}"
    if settings.searcher != "sift":
        command += " --searcher sift"
    if baseline is conclusions.Baseline.LINEAR:
        return {"The linear model": f"{command} --model {'logistic' if result.classes else 'ridge'}"}
    return {"Keep all columns": command}
