"""How a table with many classes is searched. Boosting grows a tree for each class, so candidates are dear."""

from swarmsift.settings import Settings
from swarmsift.settings.params import family_names
from swarmsift.tables.schema import Note
from swarmsift.trainables.families import AUTO, AVERAGE, has_many_classes
from swarmsift.trainables.target import Target

# `sift` then scores most points on one partition. A mean over so many classes is steady enough for that.
BUDGET = 100


def adapt_to_classes(settings: Settings, target: Target) -> tuple[dict[str, int], list[Note]]:
    """The settings to change. A study that names its searcher or model keeps the usual budget, to compare alike."""
    if not has_many_classes(target):
        return {}, []
    changes, ways, named = {}, [], family_names(settings.model)
    if AUTO in named and AVERAGE not in named and not settings.families:
        ways.append("auto leaves out the average of the models")
    if not settings.model_fields_set & {"budget", "model", "searcher"}:
        changes["budget"] = BUDGET
        ways.append(f"the study uses --budget {BUDGET}")
    return changes, [Note(f"There are {target.score_columns} classes, so {', and '.join(ways)}.")] if ways else []
