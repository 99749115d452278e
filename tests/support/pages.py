import base64
import warnings
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from swarmsift.report.study import write_report
from swarmsift.storage.study_folder import StudyFolder
from tests.support.studies import study
from tests.support.tables import clinic, save

HOSTILE = {
    "glucose": "<script>alert(1)</script>",
    "pressure": "=1+1",
    "smoker": 'a,"b"',
    "ward": r"$x$ and $\frac$",
    "noise 1": "very_long_name_" * 40,
    "noise 2": "ضغط الدم",
    "noise 3": "血糖値" * 20,
    "noise 4": "_turned\u202eround\x07",
}


class Page(HTMLParser):
    """A report's words, tags and figures."""

    def __init__(self, source):
        super().__init__()
        self.source, self.tags, self.figures, self._words = source, [], {}, []
        self.feed(source)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        if name := (attributes := dict(attributes)).get("download"):
            self.figures[name.removesuffix(".svg")] = base64.b64decode(attributes["href"].partition(",")[2]).decode()

    def handle_data(self, data):
        self._words.append(data)

    def labels(self, figure):
        return [text.text for text in ElementTree.fromstring(self.figures[figure]).findall(".//{*}text")]


def report(result):
    folder = StudyFolder(result.folder)
    with warnings.catch_warnings(action="error"):
        write_report(folder, result)
    return Page(folder.report_file.read_bytes().decode())


def hostile_study(out="hostile"):
    """With every hostile name among the chosen columns, and a leak."""
    table = clinic()
    table["result"] = (table.outcome == "ill") + np.random.default_rng(0).normal(size=len(table)) / 100
    table["outcome"] = table.outcome.map({"ill": "=<i>$ill$</i>", "well": "健康" * 40})
    table["patient_id"] = [f"PATIENT-{number}" for number in table.patient_id]
    data = save(table.rename(columns=HOSTILE | {"outcome": "</title><b>out"}), Path(out).with_suffix(".csv"))
    return study(data, out, target="</title><b>out", keep=list(HOSTILE.values()), searcher="ga", budget=20)
