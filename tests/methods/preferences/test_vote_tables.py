import json
import re

import pyarrow as pa
import pytest
from pyarrow import parquet

import manyvoices as mv
from manyvoices.errors import InputError, InputWarning
from manyvoices.files.source import Source
from manyvoices.importers.readings import AmbiguousFile
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.preferences.tables import read_preferences
from manyvoices.scoring.preferences.vote_columns import VoteOptions
from manyvoices.scoring.preferences.vote_texts import battle_texts

PAIRS = [("gpt", "llama"), ("llama", "gpt"), ("gpt", "palm"), ("palm", "llama")]


def read(data, **options):
    source = Source("v.csv", data.encode()) if isinstance(data, str) else Source.of(data)
    votes = read_preferences(source, feedback := ProgressReporter(), VoteOptions(**options))
    return votes, "\n".join(feedback.notes)


def with_winners(winners, pairs=PAIRS):
    rows = (f"{a},{b},{x}\n" for (a, b), x in zip(pairs, winners.split("|"), strict=False))
    return "left,right,winner\n" + "".join(rows)


def scores(data, **options):
    return read(data, **options)[0].votes().score.tolist()


def chosen(reading):
    return reading.options["parameters"]["winner_codes"].split()


def chat(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": x} for n, x in enumerate(texts)]


@pytest.mark.parametrize(
    "winners",
    [
        "left|RIGHT|tie|both_bad",
        "A|b|Draw.|neither",
        "1|2|equal|tie (bothbad)",
        "1.0|2.0|Tie|tie (inconsistent)",
        "Model A|model_b|same|Both bad",
        "Response 1|Output 2|both|=",
        "gpt|GPT |tie|draw",
        "left|gpt|tie|tie",
    ],
)
def test_winners_are_read_as_people_write_them(winners):
    assert scores(with_winners(winners)) == [1, 0, 0.5, 0.5]


@pytest.mark.parametrize(
    ("winners", "readings"),
    [
        ("1|0|1|0", {"0 1": [0, 1, 0, 1], "1 0": [1, 0, 1, 0]}),
        ("1.0|0|0.5|1", {"0 1 0.5": [0, 1, 0.5, 0], "1 0 0.5": [1, 0, 0.5, 1]}),
        ("0|1|2|2", {"0 1 2": [1, 0, 0.5, 0.5], "1 2 0": [0.5, 1, 0, 0]}),
        ("-1|1|0|tie", {"-1 1 0": [1, 0, 0.5, 0.5], "1 -1 0": [0, 1, 0.5, 0.5]}),
        ("TRUE|False", {"false true": [0, 1], "true false": [1, 0]}),
    ],
)
def test_numbers_that_fit_two_readings_are_asked_about(winners, readings):
    with pytest.raises(AmbiguousFile) as asked:
        read(table := with_winners(winners))
    offered = {x.remedy: scores(table, winner_codes=chosen(x)) for x in asked.value.readings}
    assert offered == {f"give --winner-codes {codes}": x for codes, x in readings.items()}


def test_letters_are_names_or_sides_by_the_whole_column():
    pairs = [("A", "B"), ("B", "A"), ("C", "B")]
    assert scores(with_winners("A|A|C", pairs)) == [1, 0, 1]
    assert scores(with_winners("A|A|A", pairs)) == [1, 1, 1]
    with pytest.raises(AmbiguousFile, match="may be systems' names") as asked:
        read(table := with_winners("A|A|B", pairs))
    assert [scores(table, winner_codes=chosen(x)) for x in asked.value.readings] == [
        [1, 0, 0],
        [1, 1, 0],
    ]
    with pytest.raises(InputError, match="row 4: the winner is 'A'"):
        read(with_winners("A|A|A|C", [*pairs, ("A", "C")]))


def test_a_side_that_is_spelt_as_its_column_is_never_a_name():
    assert scores("model_a,model_b,winner\nmodel_b,model_a,model_a\n") == [1]


def test_numbered_systems_are_names_only_if_no_numbering_of_sides_fits_as_well():
    assert scores(with_winners("1.0|1|3", [(1, 2), (3, 1), (2, 3)])) == [1, 0, 0]
    for pairs in ([(0, 1), (1, 0)], [(0, 1), (2, 3)]):
        with pytest.raises(AmbiguousFile):
            read(with_winners("0|1", pairs))


@pytest.mark.parametrize("missing", ["", "NA", "nan", "<NA>", "None", "NULL", "#N/A"])
def test_a_vote_with_no_winner_is_left_out_with_its_systems(missing):
    votes, notes = read(with_winners(f"1|2|{missing}|{missing}"))
    assert (votes.systems, len(votes)) == (["gpt", "llama"], 2)
    assert notes == "v.csv: left out 2 votes with no winner: 'row 4', 'row 5'."


@pytest.mark.parametrize("winners", ["1|2", "gpt|gpt"])
@pytest.mark.parametrize("missing", ["", "nan"])
def test_a_row_of_missing_values_is_no_vote(winners, missing):
    table = with_winners(winners).replace("\n", ",n\n") + f"{missing},{missing},{missing},n\n"
    assert scores(table) == [1, 0]


def test_missing_annotators_are_not_one_person():
    rows = "".join(f"a,b,left,{who}\n" for who in ("p", "NA", "NA", "nan", "p "))
    votes, notes = read(f"Model A,Model B,Winner,Worker ID\n{rows}")
    numbers = votes.votes().annotators.tolist()
    assert (len(set(numbers)), numbers[0]) == (4, numbers[4])
    assert "no worker id" in notes


def test_several_criteria_are_not_blended_in_silence():
    _, notes = read("left,right,winner,criterion\nx,y,left,style\nx,y,tie,truth\n")
    assert "the criteria 'style', 'truth' make one leaderboard" in notes


def test_options_choose_the_columns(run, write):
    table = write("v.csv", "Old,New,Pick,Who,left\n" + "x,y,1,p,\nx,y,New,q,\nx,y,1,q,\n")
    options = [
        "--left",
        "old",
        "--right",
        "New",
        "--winner",
        "pick",
        "--annotator",
        "who",
        "--winner-codes",
        "1",
        "new",
    ]
    output = run("score", "preferences", table, "--json", *options)
    assert output.result("left_share")["value"] == 2 / 3
    assert "random:items+annotators" in output.result("rating", "x")["signature"]


def test_python_is_asked_in_its_own_words():
    table = {"left": ["x", "x", "x", "x"], "right": [*"yyyy"], "winner": [1, 1, 0, None]}
    with pytest.raises(InputError, match="`winner_codes` 1 0"):
        mv.score.preferences(table)
    with pytest.warns(InputWarning, match="1 vote with no winner"):
        results = mv.score.preferences(table, winner_codes=[1, 0], resamples=0)
    assert results["left_share"].value == 2 / 3


@pytest.mark.parametrize("winner", ["winner", "win"])
def test_only_arenas_anonymous_battles_count(winner):
    battles = [
        {"model_a": a, "model_b": b, winner: "model_b", "judge": "arena_user_1", "anony": n < 2}
        | {"tstamp": 1682351591.1322 + n, "dedup_tag": {"sampled": True}}
        for n, (a, b) in enumerate(PAIRS)
    ]
    votes, notes = read(Source("battles.json", json.dumps(battles, indent=2).encode()))
    assert (votes.systems, votes.votes().score.tolist()) == (["gpt", "llama"], [0, 0])
    assert "left out 2 votes from battles that were not anonymous: 'record 3'" in notes
    with pytest.raises(InputError, match="only 2 votes from battles that were not anonymous"):
        read(battles[2:])
    with pytest.raises(InputError, match="row 2: 'maybe' under 'anony' is neither"):
        read("model_a,model_b,winner,anony\nx,y,tie,maybe\n")


def test_a_winner_may_be_marked_in_one_of_three_columns():
    header = "id,model_a,model_b,prompt,response_a,response_b,winner_model_a,winner_model_b"
    texts = r'"[""Hi"",""More""]","[""a\/b"",null]","[""\ud83d"",""c""]"'
    rows = [f"{n},x,y,{texts},{flags}\n" for n, flags in enumerate(["1,0,0", "0,1,0", "0,0,1"])]
    votes, _ = read(table := f"{header},winner_tie\n{''.join(rows)}")
    assert votes.votes().score.tolist() == [1, 0, 0.5]
    found = [own[0] for own in battle_texts(votes.table, votes.rows)]
    assert found == ["Hi\n\nMore", "a/b", "\ufffd\n\nc"]
    with pytest.raises(InputError, match="row 5: more than one of"):
        read(f"{table}3,x,y,{texts},1,0,1\n")
    assert scores(f"{header}\n1,x,y,,,,0,0\n2,x,y,,,,,\n") == [0.5]


def test_mt_bench_is_read_turn_by_turn_without_its_model(tmp_path):
    def vote(judge, turn, winner):
        sides = {"model_a": "x", "model_b": "y", "winner": winner}
        talks = {"conversation_a": chat(*"q1r2"), "conversation_b": chat(*"q3r4")}
        return {"question_id": 81, **sides, "judge": judge, **talks, "turn": turn}

    (tmp_path / "data").mkdir()
    splits = {
        "human": [vote("expert_0", 1, "model_a"), vote("author_1", 2, "tie")],
        "gpt4_pair": [vote("gpt4_pair", 1, "tie (inconsistent)")],
    }
    for split, rows in splits.items():
        path = tmp_path / "data" / f"{split}-00000-of-00001-c0b431264a82ddc0.parquet"
        parquet.write_table(pa.Table.from_pylist(rows), path)
    votes, notes = read(tmp_path)
    assert re.search("left out 1 vote by a model.*gpt4_pair", notes)
    texts = battle_texts(votes.table, votes.rows)
    assert texts == (["q", "q\n\nr"], ["1", "1\n\n2"], ["3", "3\n\n4"])
    assert scores(path) == [0.5]


def test_messages_may_come_in_parts_or_as_pandas_prints_them():
    parts = [{"type": "text", "text": "long answer"}, {"type": "image", "text": None}]
    printed = "[{'content': 'q', 'role': 'user'}\n {'content': 'x', 'role': 'assistant'}]"
    battle = {"model_a": "x", "model_b": "y", "winner": "both_bad", "conversation_b": printed}
    votes, _ = read([battle | {"conversation_a": chat(parts[:1], parts)}])
    assert votes.votes(with_styles=True).styles.tolist() == [[10 / 12, 0, 0, 0]]
    with pytest.raises(InputError, match="1: 'conversation_a' is not a list of messages"):
        read([battle | {"conversation_a": "Hello"}])[0].votes(with_styles=True)
