"""The report's optional topics, in the order in which they appear.

To add one, subclass `Topic` as `follow_up.py` does, give it a template, and add a line to `TOPICS`.

`study` has the `folder`, the `result`, the `settings` and the `dataset`. Each method is optional.

- A section comes after the predictions for unseen rows. Its template gets its `values`, with `result`, `scale` and
  `figures`. `{% from "macros.html" import gallery %}{{ gallery(figures) }}` shows the figures, and `swarmsift figures`
  saves them under their names. `section` is called within `drawing.own_style`.
- The methods' sentences follow those on the estimate. The summary's line follows the estimate's lines. The default
  summary fills a screen, so give a line only for what the user asked for.
- The terminal's summary imports every topic, so import Matplotlib and other slow libraries within `section`.
- The first report is written before `result.json` and the model are.
"""

from swarmsift.report.appraisal import CalibrationTopic, ReferenceTopic, SitesTopic, SubgroupsTopic
from swarmsift.report.explanation import ExplanationTopic
from swarmsift.report.follow_up import FollowUpTopic
from swarmsift.report.topic import FinishedStudy, Topic
from swarmsift.report.weighting import WeightingTopic

TOPICS: list[Topic] = [
    WeightingTopic(),
    FollowUpTopic(),
    CalibrationTopic(),
    ReferenceTopic(),
    SitesTopic(),
    SubgroupsTopic(),
    ExplanationTopic(),
]


def topics_of(study: FinishedStudy) -> list[Topic]:
    return [topic for topic in TOPICS if topic.applies(study)]
