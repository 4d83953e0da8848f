"""What the table importer makes of each layout, as `agree` and `aggregate` get it."""

import json
from random import Random
from statistics import fmean, median, stdev

import pytest

from manyvoices.agreement.side_tables import read_attributes, read_gold
from manyvoices.agreement.tables import read_judgements
from manyvoices.errors import InputError
from manyvoices.files.source import Source
from manyvoices.importers.options import ImportOptions
from manyvoices.importers.readings import AmbiguousFile
from manyvoices.importers.word_scales import usual_scale
from manyvoices.progress import ProgressReporter

LONG = "item,annotator,label\n"


class Read:
    """Each file is a text, or a name and a text."""

    def __init__(self, *files, **options):
        named = [x if isinstance(x, tuple) else ("t.csv", x) for x in files]
        sources = [Source(name, text.encode()) for name, text in named]
        feedback = ProgressReporter()
        self.coded = read_judgements(sources, ImportOptions(**options), feedback)
        self.codes, self.notes = self.coded.everything, " ".join(feedback.notes)
        self.items, self.people = list(self.codes.items), list(self.codes.annotators)
        self.labels = [self.coded.label(self.codes.values[n]) for n in self.codes.value]
        entries = zip(self.codes.unit, self.codes.annotator, self.labels, strict=True)
        self.said = [f"{self.items[item]} {self.people[who]} {x}" for item, who, x in entries]


def readings(*files, **options):
    """What the file gives under each reading that it is refused with."""
    with pytest.raises(AmbiguousFile) as doubt:
        Read(*files, **options)
    assert all(x.remedy in str(doubt.value) for x in doubt.value.readings)
    return [options | dict(x.options) for x in doubt.value.readings]


def labelled(*labels):
    return LONG + "".join(f"i{n // 2},r{n % 2},{x}\n" for n, x in enumerate(labels))


def lines(*records):
    return "t.jsonl", "".join(json.dumps(record) + "\n" for record in records)


def csv(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def ratings(items=30, people=3, seed=0):
    chance = Random(seed)
    return [[chance.randint(1, 5) for _ in range(people)] for _ in range(items)]


@pytest.mark.parametrize("gap", ["NA", "N/A", "nan", "<NA>", "NULL", "None", ".", "-", "#N/A"])
@pytest.mark.parametrize("level", ["", "nominal", "interval"])
def test_what_programs_write_for_no_number_is_missing(gap, level):
    read = Read(labelled(1, 2, gap, 3), level=level)
    assert (read.labels, f"{gap!r} was taken for no answer" in read.notes) == (list("123"), True)


@pytest.mark.parametrize(
    ("table", "labels"),
    [
        (labelled("yes", "nan", "<NA>", "no"), ["yes", "no"]),
        (labelled("yes", "None", "N/A"), ["yes", "None", "N/A"]),
        (labelled("EU", "NA", "AS"), ["EU", "NA", "AS"]),
        (labelled("yes", "NA", "", "no"), ["yes", "NA", "no"]),
        (labelled("yes", '"NA"'), ["yes", "NA"]),
        (lines({"item": 1, "annotator": 1, "label": "NA"}), ["NA"]),
        ("item,annotator,label,seconds\na,x,yes,3\na,y,NA,NA\n", ["yes"]),
        ("item,rater1,rater2\na,yes,NA\nb,no,no\n", ["yes", "no", "no"]),
    ],
)
def test_among_words_the_rest_of_the_file_says_what_na_is(table, labels):
    assert Read(table).labels == labels


def test_a_bare_na_among_words_is_otherwise_asked_about():
    table = labelled("yes", "NA", "no")
    assert [Read(table, **x).labels for x in readings(table)] == [
        ["yes", "no"],
        ["yes", "NA", "no"],
    ]


def test_any_text_or_number_can_be_named_as_missing():
    read = Read(labelled(1, "99.0", "Skip", 2), missing=["99", "skip"], level="ordinal")
    assert (read.labels, list(read.codes.values)) == (["1", "2"], [1, 2])


@pytest.mark.parametrize(
    "spelling", ['["b", "a"]', "['b', 'a']", "['b' 'a']", "{'a', 'b'}", 'c("a", "b")', "b | a"]
)
def test_a_set_is_the_same_however_it_is_written(spelling):
    table = labelled("a|b", '"' + spelling.replace('"', '""') + '"')
    assert Read(table, level="set").labels == ["a, b", "a, b"]


def test_lists_are_sets_unless_a_level_is_given_and_a_null_is_no_answer():
    said = [["a", "b"], ["b", "a"], [], None]
    read = Read(lines(*({"item": 1, "rater": n, "label": x} for n, x in enumerate(said))))
    assert (read.codes.level, read.labels) == ("set", ["a, b", "a, b", "(none)"])


def test_an_empty_cell_among_sets_in_a_wide_table_is_asked_about():
    table = "item,rater1,rater2\na,x|y,\nb,x,x\n"
    found = [Read(table, **x).labels[:-2] for x in readings(table, level="set")]
    assert found == [["x, y"], ["x, y", "(none)"]]


@pytest.mark.parametrize(
    "table",
    [
        "item,p,q\na,x,y\nb,y,\n",
        "text,p,q,year\na,x,y,2020\nb,y,,2021\n",
        ",item,p,q\n0,a,x,y\n1,b,y,\n",
        "item,p,q,label\na,x,y,x\nb,y,,y\n",
        "Worker ID,Task,Answer\np,a,x\nq,a,y\np,b,y\n",
        "rater,a,b\np,x,y\nq,y,\n",
        "item,worker1,label1,worker2,label2\na,p,x,q,y\nb,p,y,,\n",
        "item,annotator,label,annotator,label\na,q,y,p,x\nb,p,y,,\n",
        'item,annotators,annotations\na,"p,q","x,y"\nb,p,y\n',
        lines(
            {"id": "a", "label": "x", "annotators": ["p", "q"], "labels": ["x", "y"]},
            {"id": "b", "label": "y", "annotators": ["q", "p"], "labels": [None, "y"]},
        ),
        lines(
            {"id": "a", "votes": [{"rater": "p", "label": "x"}, {"rater": "q", "label": "y"}]},
            {"id": "b", "votes": [{"rater": "p", "label": "y"}]},
        ),
        lines(
            {"id": "a", "votes": {"annotator_id": ["p", "q"], "label": ["x", "y"]}},
            {"id": "b", "votes": {"annotator_id": ["p"], "label": ["y"]}},
        ),
    ],
)
def test_a_table_with_one_sensible_reading_needs_no_option(table):
    assert Read(table).said == ["a p x", "a q y", "b p y"]


def test_lists_of_unequal_length_are_refused():
    rows = [{"id": n, "annotators": ["p", "q"], "labels": ["x", "y"][: 2 - n]} for n in (0, 1)]
    with pytest.raises(InputError, match="line 2: 'labels' has 1 entries, and 'annotators' 2"):
        Read(lines(*rows))


def test_a_list_without_annotators_is_several_peoples_if_it_repeats_a_label():
    read = Read(lines({"id": "a", "labels": ["x", "x", "y"]}))
    assert (read.labels, len(read.people), read.coded.named) == (["x", "x", "y"], 3, False)
    pairs = ({"caption_id": 1, "pair_id": n, "labels": ["x", "x"]} for n in "ab")
    assert Read(lines(*pairs)).items == ["a", "b"]
    table = lines({"id": "a", "labels": ["x", "y"]})
    assert [Read(table, **x).labels for x in readings(table)] == [["x, y"], ["x", "y"]]


@pytest.mark.parametrize("first", ["", "id,"])
def test_numbered_headings_could_be_items_or_annotators(first):
    table = csv(f"{first}s1,s2,s3", ([f"p{n}"] * bool(first) + [0, 1, n] for n in range(2)))
    by_annotator, by_item = (Read(table, **x) for x in readings(table))
    assert by_annotator.people == by_item.items == ["s1", "s2", "s3"]
    assert by_annotator.items == by_item.people


@pytest.mark.parametrize(
    ("table", "people", "items"),
    [
        ("AB,CD\n1,2\n2,2\n3,4\n5,5\n", ["AB", "CD"], 4),
        ("Kim,Lee\n0.3,0.4\n0.7,0.1\n0.2,0.9\n", ["Kim", "Lee"], 3),
        ("nr,Kim,Lee\n1,2,2\n2,3,1\n3,1,1\n", ["Kim", "Lee"], 3),
        ("item,s1,s2,s3\na,1,2,2\n", ["s1", "s2", "s3"], 1),
        ("participant,Rater A,Rater B\np1,1,2\np2,2,2\n", ["Rater A", "Rater B"], 2),
        ("item,label,label\na,x,y\n", ["label", "label (2)"], 1),
        ("item1,item2,item3\n1,2,3\n2,2,3\n", ["1", "2"], 3),
        (",cat,dog\nrater 1,1,2\nrater 2,1,3\n", ["rater 1", "rater 2"], 2),
        (",annotator,label\n0,p,x\n1,p,y\n0,q,x\n1,q,x\n", ["p", "q"], 2),
    ],
)
def test_the_names_or_the_cells_say_who_judged(table, people, items):
    read = Read(table)
    assert (read.people, len(read.items)) == (people, items)


def test_an_item_whose_labels_are_all_its_own_is_kept_and_what_is_left_out_is_named():
    read = Read("rater,s1,s2,s3,s4,years\np,1,2,90,2,2001\nq,2,1,95,1,1999\n")
    assert (read.items, "columns (1): 'years'" in read.notes) == (["s1", "s2", "s3", "s4"], True)


def test_columns_named_for_qualities_are_not_taken_for_people():
    found = readings("item,fluency,adequacy\na,1,2\nb,2,2\n")
    assert [x["layout"] for x in found] == ["annotators", "long"]


def two_of_each(column, values=("A", "B")):
    rows = [(n, x, who, n % 2) for x in values for n in range(3) for who in "pq"]
    return csv(f"id,{column},annotator,label", rows)


@pytest.mark.parametrize("column", ["system", "Model", "doc_id", "split"])
def test_a_column_that_plainly_tells_items_apart_joins_the_key(column):
    read = Read(two_of_each(column))
    assert (len(read.items), read.codes.is_repeat.any()) == (6, False)
    assert "together for the item" in read.notes


def test_any_other_column_that_explains_many_repeats_is_asked_about():
    table = two_of_each("variant")
    assert [len(Read(table, **x).items) for x in readings(table)] == [6, 3]
    assert Read(two_of_each("round", (1, 2))).codes.is_repeat.sum() == 6


def test_keys_of_several_columns_never_run_together():
    table = "a,b,annotator,label\nx / y,z,p,1\nx,y / z,p,1\nx,z,p,1\n"
    assert Read(table, items=["b", "a"]).items[-1] == "x / z"
    assert len(Read(table, items=["a", "b"]).items) == 3


def test_one_of_several_questions_is_chosen_by_its_name():
    for table in (
        "item,annotator,tone,size\na,r1,x,1\na,r2,y,2\n",
        "item,r1_tone,r1_size,r2_tone,r2_size\na,x,1,y,2\n",
        "item,annotator,question,label\na,r1,tone,x\na,r2,tone,y\na,r1,size,1\n",
        "item,criterion,r1,r2\na,tone,x,y\na,size,1,2\n",
    ):
        with pytest.raises(
            InputError, match=r"questions: 'tone', 'size'\. Choose one with --label"
        ):
            Read(table)
        assert Read(table, labels=["Tone"]).said == ["a r1 x", "a r2 y"]


SUMMARIES = {
    "mean": lambda row: round(fmean(row), 2),
    "sum": sum,
    "sd": lambda row: round(stdev(row), 3),
    "count": len,
    "agreement": lambda row: round(max(map(row.count, row)) / len(row), 2),
}


@pytest.mark.parametrize(
    "names", [["Avg."], ["mean_score", "SD", "n"], ["Mittelwert"], ["% agree"]]
)
def test_a_summary_column_is_known_by_its_name(names):
    rows = [[n, *x, *[fmean(x), stdev(x), 3][: len(names)]] for n, x in enumerate(ratings())]
    assert Read(csv(",".join(["item,Kim,Lee,Max", *names]), rows)).people == ["Kim", "Lee", "Max"]


@pytest.mark.parametrize("kinds", [*([x] for x in SUMMARIES), list(SUMMARIES)])
@pytest.mark.parametrize("step", [1, -1])
def test_a_summary_column_is_known_by_its_values(kinds, step):
    names = ["AB", "SD", "EF", *"VWXYZ"[: len(kinds)]][::step]
    rows = [[*x, *(SUMMARIES[kind](x) for kind in kinds)][::step] for x in ratings()]
    read = Read(csv(",".join(["item", *names]), ([f"i{n}", *x] for n, x in enumerate(rows))))
    assert read.people == ["AB", "EF", "SD"]


@pytest.mark.parametrize("of_row", [median, lambda row: max(row, key=row.count)])
def test_a_column_that_always_sides_with_the_others_is_asked_about(of_row):
    rows = [[n, *x, of_row(x)] for n, x in enumerate(ratings(60))]
    table = csv("item,Kim,Lee,Sam,Jo", rows)
    assert [len(Read(table, **x).people) for x in readings(table)] == [3, 4]


@pytest.mark.parametrize("seed", range(20))
def test_nobody_is_taken_for_a_summary_by_chance(seed):
    chance = Random(seed)
    truth = [chance.randint(1, 2 + seed % 4) for _ in range(4 + seed)]
    rows = [[f"i{n}", *(x + (chance.random() < 0.25) for _ in "1234")] for n, x in enumerate(truth)]
    read = Read(csv("item,Kim,Lee,Sam,Max", rows))
    assert (len(read.people), len(read.items)) == (4, len(truth))


@pytest.mark.parametrize(
    "below", [{"Mean": fmean}, {"Total:": sum, "SD": stdev}, {"": fmean}, {"Median": median}]
)
def test_rows_of_summaries_are_left_out(below):
    given = ratings(9)
    rows = [[f"i{n}", *x] for n, x in enumerate(given)]
    rows += [
        [x, *(round(y(each), 2) for each in zip(*given, strict=True))] for x, y in below.items()
    ]
    read = Read(csv("item,Kim,Lee,Sam", rows), level="interval")
    assert (len(read.items), "sums up the other rows: 'row 11'" in read.notes) == (9, True)


def test_an_item_may_be_the_word_mean():
    assert len(Read("word,Kim,Lee\nkind,5,4\nnice,4,4\ncruel,1,2\nmean,1,1\n").items) == 4


@pytest.mark.parametrize(
    "order",
    [
        "Strongly disagree, Disagree, Neither agree nor disagree, Agree, Strongly agree",
        "disagree strongly, disagree a little, agree a little, agree strongly",
        "VERY_UNLIKELY, SOMEWHAT_UNLIKELY, NEUTRAL, SOMEWHAT_LIKELY, VERY_LIKELY",
        "Not at all fluent, Slightly fluent, Moderately fluent, Very fluent, Extremely fluent",
        "very bad, bad, neutral, good, very good",
        "Never, Rarely, Sometimes, Often, Always",
        "Poor, Fair, Good, Very good, Excellent",
        "None, Mild, Moderate, Severe",
        "1 (worst), 2, 3, 4 (best)",
    ],
)
def test_the_usual_scales_of_words_are_ordered(order):
    words = order.split(", ")
    assert usual_scale(sorted(words), False).order == words
    read = Read(labelled(*words, "N/A"), level="ordinal")
    assert (read.labels, list(read.codes.value)) == (words, list(range(len(words))))


def test_a_scale_keeps_the_end_that_nobody_chose_and_classes_stay_classes():
    assert (
        usual_scale(["Agree", "Strongly agree", "Disagree"], False).order[0] == "Strongly disagree"
    )
    for classes in (["positive", "neutral", "negative"], ["1 - news", "2 - art", "3 - sport"]):
        assert (usual_scale(classes, False), len(usual_scale(classes, True).order)) == (None, 3)
    with pytest.raises(InputError, match=r"no known order: 'cold', 'hot'\. .* --order\.$"):
        Read(labelled("hot", "cold"), level="ordinal")


@pytest.mark.parametrize(
    "text", ["id,label\na,{}\nb,y\n", "id,user,label\na,1,{}\nb,1,y\n", "label\n{}\ny\n"]
)
def test_each_file_may_be_one_annotators(text):
    files = [(f"{who}/labels.csv", text.format(x)) for who, x in (("kim", "x"), ("lee", "y"))]
    read = Read(*files, annotator_per_file=True)
    assert (read.people, read.labels) == (["kim", "lee"], list("xyyy"))
    if text.startswith("id"):
        assert readings(*files)[0] == {"annotator_per_file": True}


def test_files_that_only_line_up_must_be_equally_long():
    with pytest.raises(InputError, match="differ in length"):
        Read(("a.csv", "label\nx\ny\n"), ("b.csv", "label\nx\n"), annotator_per_file=True)


def test_splits_that_number_their_items_anew_are_kept_apart():
    read = Read(("train.csv", labelled(1, 2)), ("dev.csv", labelled(2, 2)))
    assert read.items == ["i0 / dev", "i0 / train"]


def test_a_time_is_read_or_refused_or_left_out():
    table = "item,annotator,label,at\na,p,x,03/04/2024\na,q,x,{}\n"
    read = Read(table.format("NA"), time="at", dates="day-first")
    assert (read.codes.time[0], "1 judgement with no time" in read.notes) == (1712102400, True)
    assert len(readings(table.format("04/04/2024"), time="at")) == 2
    with pytest.raises(InputError, match="row 3: 'noon' is not a time"):
        Read(table.format("noon"), time="at", dates="day-first")


def test_a_tools_export_gives_one_question_and_its_latest_download_counts():
    head = "HITId,AssignmentId,WorkerId,AssignmentStatus,Input.text,Answer.tone,Answer.comment\n"
    rows = "H,A1,W1,{},Hi,glad,fine\nH,A2,W2,{},Hi,sad,dull\n"
    first = ("first.csv", head + rows.format("Submitted", "Submitted"))
    later = ("later.csv", head + rows.format("Approved", "Rejected"))
    assert Read(first).said == ["H W1 glad", "H W2 sad"]
    assert Read(later, first).said == Read(first, later).said == ["H W1 glad"]


def test_a_tools_marks_are_compared_as_spans():
    def marked(who, end):
        value = {"start": 0, "end": end, "text": "a cat"[:end], "labels": ["Pet"]}
        result = {"from_name": "ner", "to_name": "text", "type": "labels", "value": value}
        return {"completed_by": who, "result": [result]}

    task = {"id": 1, "data": {"text": "a cat"}, "annotations": [marked(1, 5), marked(2, 1)]}
    [text] = Read(("t.json", json.dumps([task]))).coded.texts
    assert (text.length, text.marks) == (5, {"1": [(0, 5, "Pet")], "2": [(0, 1, "Pet")]})


def test_side_tables_are_keyed_by_whichever_column_fits():
    people = "Submission id,Participant id,Age,Sex\ns1,ab,NA,F\ns2,cd,30,CONSENT_REVOKED\n"
    found = read_attributes(Source("p.csv", people.encode()), ["AB", "CD"], [], ProgressReporter())
    assert found == {"AB": {"sex": "F"}, "CD": {"age": "30"}}
    gold = Source("g.csv", b"id,system,seg,answer\n1,A,7,2\n2,B,7,NA\n")
    assert read_gold(gold, ["7 / A", "7 / B"], [], "label") == {"7 / A": "2"}
    with pytest.raises(InputError, match=r"none of its items .* columns are 'id', 'system'"):
        read_gold(gold, ["x"], [], "label")
