import pickle

import swarmsift
from tests.support.pages import Page
from tests.support.studies import QUICK, study
from tests.support.tables import clinic, save

MARKUP = "<b>sugar</b>"


def test_an_evaluation_and_an_explanation_read_as_their_commands_print_them(cli):
    table = clinic().rename(columns={"glucose": MARKUP})
    study(table, model="logistic", budget=2, keep=[MARKUP])
    new = save(table[:15].assign(**{MARKUP: 999}))
    records = swarmsift.evaluate("study", new), swarmsift.explain("study")
    for record, ran in zip(records, (cli("evaluate", "study", new), cli("explain", "study")), strict=True):
        assert f"{record}\n" == ran.stdout
        notebook = Page(record._repr_html_())
        assert (notebook.tags, MARKUP in notebook.text) == (["pre"], True)
        assert pickle.loads(pickle.dumps(record)) == record


def test_a_comparison_reads_as_its_standings(cli):
    options = QUICK | {"budget": 2, "model": "logistic"}
    comparison = swarmsift.compare(clinic(), out="both", searchers="random,ga", seeds=1, **options)
    assert f"The best is {comparison.best}" in str(comparison)
    assert cli("show", "both").stdout.startswith(str(comparison))
    assert str(swarmsift.resume("both")) == str(comparison)


def test_a_frame_is_inspected_as_its_file_is(cli):
    table = clinic()
    schema = swarmsift.inspect(table, target="outcome", drop=["ward"])
    assert (schema.rows, schema.left_out["ward"]) == (len(table), "--drop")
    assert f"{schema}\n" == cli("inspect", save(table), "--target", "outcome", "--drop", "ward").stdout
