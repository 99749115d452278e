import pytest

from swarmsift.report import panels, reading, words
from swarmsift.report.names import listed, short
from swarmsift.study.result import Interval, Point, Result
from swarmsift.tables.schema import Column, Note, Schema


def around(mean, margin):
    return Interval(mean=mean, low=mean - margin, high=mean + margin)


def result(size=3, estimate=(0.9, 0.03), difference=(0.0, 0.02), **fields):
    names = [f"c{number}" for number in range(size)]
    usual = {
        **dict.fromkeys(("threshold", "min_sensitivity", "stopped_by")),
        **{"rows": 100, "metric": "roc_auc", "features": names, "inputs": names, "params": {}, "search_score": 0.95},
        **{"target": "y", "task": "classification", "classes": {"no": 60, "yes": 40}, "positive": "yes"},
        **{"available_features": 20, "left_out": {}, "leaks": {}, "searcher": "sift", "model": "svm", "seed": 0},
        **{"budget": 300, "proposals": 300, "failed_candidates": 0, "version": "1"},
        "estimate": around(*estimate),
        "baseline": around(estimate[0] - difference[0], estimate[1]),
        "difference": around(*difference),
    }
    return Result(**usual | fields)


@pytest.mark.parametrize(
    ("given", "said", "unsaid"),
    [
        ({"difference": (0.05, 0.02)}, "it beat using all 20 columns, by 0.050 of AUC", "skip"),
        ({"difference": (-0.05, 0.02)}, "worse than using all 20 columns, by 0.050 of AUC", "skip"),
        ({}, "the other 17 can be skipped, at a cost of at most about 0.020 of AUC", "chance"),
        ({"size": 19}, "the other one can be skipped", "chance"),
        ({"inputs": list("abcd")}, "the other 16 can be skipped", "17"),
        ({"difference": (0.01, 0.0101)}, "at no measurable cost", "0.000"),
        ({"difference": (0.0, 0.2)}, "skipping the other 17 may cost up to 0.200", "can be skipped"),
        ({"estimate": (0.55, 0.1)}, "not clearly better than chance (0.5)", "skip"),
        ({"estimate": (0.62, 0.05), "metric": "accuracy"}, "not clearly better than chance (0.6)", "skip"),
        ({"size": 20}, "kept every column, so there is none to skip", "Selection"),
        ({"size": 20, "stopped_by": "time limit"}, "kept every column, but it was cut short", "none to skip"),
        ({"size": 20, "difference": (-0.05, 0.02)}, "kept every column. Searching did worse", "Keep them"),
        ({"size": 1, "available_features": 1}, "only one column", "all 1"),
        ({"estimate": (1.0, 0.0)}, "Every fold gave the same score", "chance"),
        ({"metric": "python:mine", "estimate": (-2500, 90), "difference": (0, 40)}, "about 40 of mine", "chance"),
    ],
)
def test_the_verdict_fits_the_case(given, said, unsaid):
    verdict = words.verdict(result(**given))
    assert said in verdict
    assert unsaid not in verdict


def test_without_an_estimate_there_is_no_verdict_and_the_search_score_is_called_optimistic():
    bare = result().model_copy(update=dict.fromkeys(("estimate", "baseline", "difference")))
    assert words.verdict(bare) == words.against_linear(bare) == ""
    assert "0.950, is optimistic" in words.answer(bare)


@pytest.mark.parametrize(
    ("mean", "said"), [(-25000, "25,000 (95% interval 22,500 to 27,500"), (-2e-5, "0.0000200 (95% interval 0.0000180")]
)
def test_an_error_is_stated_as_a_positive_number_with_the_digits_that_its_size_needs(mean, said):
    loss = result(metric="neg_root_mean_squared_error", estimate=(mean, -mean / 10))
    assert f"model's RMSE to be about {said}" in words.answer(loss)


def test_a_point_of_the_front_is_told_by_what_it_adds_only_if_it_drops_nothing():
    subsets = ["a", "ab", "ab", "bcd"]
    front = [Point(limit=n, features=list(one), params={}, cost=None, search_score=0) for n, one in enumerate(subsets)]
    assert panels.contents(result(front=front)) == ["a", "adds b", "the same", "b, c, d"]


def test_a_long_name_keeps_both_ends_and_a_right_to_left_one_keeps_its_place():
    assert short("start" + "x" * 100 + "end", 12) == "startxx…xend"
    assert len(short("血" * 100, 20)) <= 10
    assert listed(["ضغط", "2", "c"], 2) == "ضغط\N{LEFT-TO-RIGHT MARK}, 2 and 1 more"


def test_notes_and_labels_that_could_give_a_cell_away_are_withheld():
    kept = ["4 rows share a value of column 'id'; each such set stays in one fold.", "Free: a,\"b\", it's, its'."]
    withheld = ["Column 'id' holds 'Ann Smith'.", 'Found "O\'Neil".', "Classes with under 3 rows: see Ann Smith."]
    columns = [Column(name=name, kind="number") for name in ("id", 'a,"b"')]
    # Format 1 stored plain text, as the last two are here.
    notes = [*map(Note, kept), Note("A leak.", is_leak=True), Note(withheld[0], quotes_cells=True), *withheld[1:]]
    schema = Schema(rows=21, columns=columns, classes={"a": 10, "b": 10, "see Ann Smith": 1}, notes=notes)
    *shown, last = reading.notes(schema)
    assert shown == kept
    assert "3 more notes" in last
    assert dict(reading.facts(schema))["Classes"] == "a (10 rows), b (10 rows), 1 smaller class (1 row)"


def test_only_none_is_0_percent_and_only_all_is_100():
    shares = [0, 1e-17, 0.00032, 0.004, 0.256, 0.9996, 1]
    assert list(map(words.percent, shares)) == ["0%", "0%", "0.032%", "0.4%", "26%", "99.9%", "100%"]
