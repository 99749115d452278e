"""The report's optional parts, in the order in which they appear.

To add one, write a module here with a subclass of `part.Part`, give it a template, and add a line to `PARTS`:

    class Sites(Part):
        def applies(self, study):
            return study.result.sites is not None

        def section(self, study):
            from swarmsift.report.site_figures import forest

            return Section("Does it hold at other sites?", "sites.html", {"sites": ...}, [forest(study.result)])

        def methods(self, study):
            return "Each outer fold left one site out."

        def summary(self, study):
            return {"  by site": " 0.71 to 0.84"}

`study` has the `folder`, the `result`, the `settings` and the `dataset`. Each method is optional.

- A section comes after the predictions for unseen rows. Its template gets its `values`, with `result`, `scale` and
  `figures`. `{% from "parts.html" import gallery %}{{ gallery(figures) }}` shows the figures, and `swarmsift figures`
  saves them under their names. `section` is called within `drawing.own_style`.
- The methods' sentences follow those on the estimate. The summary's line follows the estimate's lines. The default
  summary fills a screen, so give a line only for what the user asked for.
- The terminal's summary imports every part, so import Matplotlib and other slow libraries within `section`.
- The first report is written before `result.json` and the model are.
"""

from swarmsift.report.appraisal import CalibrationPart, ReferencePart, SitesPart, SubgroupsPart
from swarmsift.report.explanation import ModelExplained
from swarmsift.report.follow_up import FollowUpPart
from swarmsift.report.part import FinishedStudy, Part
from swarmsift.report.weighting import WeightingPart

PARTS: list[Part] = [
    WeightingPart(),
    FollowUpPart(),
    CalibrationPart(),
    ReferencePart(),
    SitesPart(),
    SubgroupsPart(),
    ModelExplained(),
]


def parts_of(study: FinishedStudy) -> list[Part]:
    return [part for part in PARTS if part.applies(study)]
