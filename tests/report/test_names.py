from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from swarmsift.report.names import labels, listed
from tests.support.pages import report
from tests.support.stages import STAGES, stages
from tests.support.studies import study


def test_shortened_names_show_the_words_in_which_they_differ():
    assert list(labels(STAGES, 12).values()) == ["Stage I…", "Stage II…", "Stage III…", "Stage IV…"]
    assert list(labels(STAGES, 8).values()) == ["Sta…I…", "Sta…II…", "Sta…III…", "Sta…IV…"]
    assert labels(STAGES, 18) == dict(zip(STAGES, STAGES, strict=True))
    assert listed(STAGES[:2], width=12) == "Stage I…, Stage II…"


@given(
    st.lists(st.text("ab 血\n_", max_size=30), unique=True, max_size=12),
    st.text("ab ", max_size=20),
    st.integers(6, 40),
)
def test_labels_fit_and_differ(middles, around, width):
    found = labels([around + middle + around for middle in middles], width)
    assert len(set(found.values())) == len(middles)
    assert all(cell_len(label) <= width for label in found.values())


def test_a_report_tells_alike_classes_and_columns_apart():
    table = stages(columns=4)
    page = report(study(table, target="stage", model="logistic", min_features=3, budget=5))
    assert all(page.labels("confusion").count(stage) == 2 for stage in STAGES)
    assert set(STAGES) <= set(page.labels("roc"))
    columns = [label for label in page.labels("frequency") if label.startswith("serum")]
    assert len(set(columns)) == len(columns) >= 3
