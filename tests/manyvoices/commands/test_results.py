"""What the functions return: looking up, showing, converting and drawing."""

import io
import math
import sys

import pytest

import manyvoices as mv
from manyvoices.commands.terminal import terminal_feedback
from manyvoices.presentation.layout import Grid

RATINGS = {"item": [*"xxyyzz"], "annotator": [*"ababab"], "label": [1, 1, 2, 3, 3, 3]}
HOSTILE = "<img src=x onerror=alert(1)> $\\frac$"


def result(measure, subject, value, **more):
    return mv.Result(measure, subject, value, None, None, 2, None, f"{measure}|x", **more)


SYSTEMS = mv.Results(
    [
        result("f1", "t5", 0.5, parts={"q1": 0.25, "q2": 0.75}),
        result("f1", HOSTILE, 0.75),
        result("f1", "silent", None),
        result("f1_ceiling", None, 0.9),
        result("f1_baseline", None, 0.1),
        result("f1_difference", "gpt − t5", 0.25),
    ]
)


def test_results_go_by_measure_subject_or_position():
    assert SYSTEMS["f1", "t5"] is SYSTEMS[0] is next(iter(SYSTEMS))
    assert SYSTEMS["f1_ceiling"] is SYSTEMS["f1_ceiling", None]
    assert SYSTEMS["f1_difference"] is SYSTEMS["f1_difference", "gpt - t5"] is SYSTEMS[-1]
    keys = ["f1", ("f1", "t5"), ("f1", "gpt"), "kl"]
    assert [key in SYSTEMS for key in keys] == [True, True, False, False]


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("f1_celing", "Did you mean 'f1_ceiling'"),
        ("f1", r"needs a subject. It has 't5', .* as in results\['f1', 't5'\]"),
        (("f1", "gpt"), "has no subject 'gpt'. It has 't5'"),
    ],
)
def test_a_wrong_key_names_the_right_ones(key, message):
    with pytest.raises(KeyError, match=message):
        SYSTEMS[key]


def test_users_text_stays_text_in_a_notebook():
    labels = mv.aggregate(RATINGS | {"item": [HOSTILE] * 2 + [*"yyzz"]})
    for html in (SYSTEMS._repr_html_(), labels._repr_html_()):
        assert "&lt;img src=x" in html
        assert "<img" not in html


def test_a_plain_table_lines_up_in_any_script_and_sends_a_terminal_no_command():
    grid = Grid(["name", "n"], [["日本語", "1"], ["e\u0301\x1b[2J", "20"]], [False, True])
    assert grid.text().split("\n") == ["name     n", "日本語   1", "e\u0301 [2J   20"]
    assert repr(SYSTEMS).split("\n")[1].split() == ["f1", "t5", "0.500000", "2"]


def test_a_long_table_shows_its_start():
    results = mv.Results(result("f1", f"s{n}", 0.5) for n in range(150))
    assert repr(results).endswith("And 50 more rows, which to_pandas() has.")
    assert len(results.to_pandas()) == 150


def test_frames_have_numbers_with_nan_for_what_is_missing():
    frame = SYSTEMS.to_pandas()
    assert frame["value"].tolist()[:2] == [0.5, 0.75]
    assert math.isnan(frame["value"][2])
    assert frame["low"].dtype == float
    assert SYSTEMS.items[1] == {"item": "q2", "measure": "f1", "subject": "t5", "value": 0.75}
    items = mv.agree(RATINGS, level="interval").items.to_pandas()
    assert (items["item"].tolist(), items["mean"].tolist()) == ([*"xyz"], [1, 2.5, 3])


def test_without_pandas_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match="pip install pandas"):
        SYSTEMS.to_pandas()


def test_aggregate_returns_its_tables_and_writes_none_unasked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = mv.aggregate(RATINGS, method="majority")
    assert (labels[0]["item"], labels[0]["label"], len(labels)) == ("x", "1", 3)
    assert labels.soft.to_pandas().groupby("item")["probability"].sum().round(9).eq(1).all()
    assert [row["judgements"] for row in labels.annotators] == [3, 3]
    assert list(tmp_path.iterdir()) == []


def test_a_plot_has_the_best_first_between_the_baseline_and_the_ceiling():
    figure = SYSTEMS.plot()
    drawn = {line.get_label(): list(line.get_xdata()) for line in figure.axes[0].lines}
    assert (drawn["System"], drawn["Ceiling"]) == ([0.75, 0.5], [0.9, 0.9])
    assert drawn["Baseline"] == [0.1, 0.1]
    assert figure._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(mv.InputError, match="There is no chart 'kl'"):
        SYSTEMS.plot("kl")


def test_agreement_has_the_charts_of_its_page():
    results = mv.agree(RATINGS, level="ordinal")
    assert results.chart()["rows"][0]["name"] == "Krippendorff's alpha"
    with pytest.raises(mv.InputError, match="no values for that chart"):
        results.plot("time")


def test_a_terminal_shows_progress_and_then_the_notes(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    stream = io.StringIO()
    stream.isatty = lambda: True
    with terminal_feedback(stream) as feedback:
        feedback.progress("Reading", 1, 2)
        feedback.note("Mind the gap.")
    before, _, after = stream.getvalue().partition("Warning: ")
    assert "Reading" in before
    assert after.startswith("Mind the gap.")
