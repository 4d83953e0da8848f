import pytest

HEADER = ["user", "instance_id", "displayed_text"]


def answers(read, columns, *rows):
    batch = read([HEADER + columns, *([f"p{n}", 1, "Ana left", *x] for n, x in enumerate(rows))])
    return [x.values for x in batch.judgements]


@pytest.mark.parametrize(
    "ticks", [("true", "true"), ("1", "2"), ("1.0", "2.0"), ("Yes", "No"), ("Ok:::Yes", "Ok:::No")]
)
def test_a_schemas_radio_buttons_are_one_question(read, ticks):
    found = answers(read, ["Ok:::Yes", "Ok:::No"], [ticks[0], ""], ["", ticks[1]])
    assert found == [{"Ok": "Yes"}, {"Ok": "No"}]


def test_a_likert_point_is_its_label_and_not_its_key(read):
    columns = ["fun:::scale_2", "fun:::scale_10", "fun:::bad_text"]
    found = answers(read, columns, ["2", "", ""], ["", "0", ""], ["", "", "0"])
    assert found == [{"fun": "2"}, {"fun": "10"}, {}]


def test_a_multiselect_is_a_set(read):
    found = answers(read, ["tags:::a", "tags:::b"], ["true", "true"], ["", "true"])
    assert found == [{"tags": ("a", "b")}, {"tags": "b"}]


def test_multirates_sliders_and_boxes_hold_their_answers(read):
    columns = ["rate:::fluency", "rate:::style", "slider:::sure", "why:::text_box"]
    assert answers(read, columns, ["1", "2", "80", "dull"]) == [
        {"rate: fluency": "1", "rate: style": "2", "sure": "80", "why": "dull"}
    ]


def test_spans_are_found_by_their_words_if_the_page_shifted_them(read):
    span = [{"start": 104, "end": 108, "span": "left", "annotation": "VERB"}]
    found = answers(read, ["span_annotation:::VERB", "ok:::yes"], [span, ""], ["[]", "true"])
    assert found == [
        {"span_annotation": ((4, 8, "VERB"),)},
        {"ok": "yes", "span_annotation": ()},
    ]


def test_a_users_own_file_is_named_by_its_folder_and_survey_pages_are_no_items(read):
    def record(instance, **labels):
        empty = {"displayed_text": "Hi", "span_annotations": {}}
        return {"id": instance, "label_annotations": labels} | empty

    records = [record("i1", tone={"glad": "true"}), record("about.html", Gender={"Woman": "true"})]
    batch = read(records, name="output/ana/annotated_instances.jsonl")
    assert batch.said == [("i1", "ana", {"tone": "glad"})]
    assert batch.attributes == {"ana": {"gender": "Woman"}}


STATE = {"i1": [[{"schema": "tone", "name": "glad"}, "glad"]]}


@pytest.mark.parametrize(
    "content",
    [
        "instance_id,user_id,tone.glad,tone.sad\ni1,ana,glad,\n",
        [{"instance_id": "i1", "user_id": "ana", "labels": {"tone": {"glad": True}}, "spans": {}}],
        [{"user_id": "ana", "instance_id_to_label_to_value": STATE}],
    ],
)
def test_version_2_is_read_in_each_layout(read, content):
    assert read(content).said == [("i1", "ana", {"tone": "glad"})]


def test_a_rater_that_is_declared_a_model_is_kept_apart(read):
    batch = read("instance_id,user_id,annotator_origin,t.a\ni1,ana,human,a\ni1,gpt,llm,a\n")
    assert [x.by_model for x in batch.judgements] == [False, True]
