"""Which of a survey's columns are items, which are questions, and which are neither."""

import pytest

from manyvoices.importers.readings import AmbiguousFile

SCALE, YES_NO = ("1", "2", "4", "5"), ("Yes", "No", "No", "Yes")
PROSE = tuple(f"I felt that this one had a problem of the {x} kind" for x in "abcd")
TEXTS = ("The cat sat down.", "Dogs bark loudly.", "Birds fly south.")


@pytest.fixture
def form(read):
    """Takes pairs of a heading and its four answers, or headings over a scale."""

    def form(*columns, **options):
        columns = [(x, SCALE) if isinstance(x, str) else x for x in columns]
        rows = [
            [f"2025/01/0{n + 1} 9:00:00 AM GMT+1", *(answers[n] for _, answers in columns)]
            for n in range(4)
        ]
        return read([["Timestamp", *(heading for heading, _ in columns)], *rows], **options)

    return form


def shape(batch):
    """The number of items, and for each question the number of items that it was asked of."""
    asked = {x: {j.item for j in batch.judgements if x in j.values} for x in batch.questions}
    return len(batch.items), {name: len(items) for name, items in asked.items()}


BOTH = (3, {"Fluency": 3, "Adequacy": 3})


@pytest.mark.parametrize(
    ("headings", "expected"),
    [
        (["Which is better?"] * 3, (3, {"Which is better?": 3})),
        ([f"How clear is text {n}?" for n in "123"], (3, {"How clear is text …?": 3})),
        (TEXTS, (3, {"label": 3})),
        ([f"How good is it? [{x}]" for x in TEXTS], (3, {"How good is it?": 3})),
        (["Fluency", "Adequacy"] * 3, BOTH),
        (["Fluency", "Tone [Row 1]"] * 2, (2, {"Fluency": 2, "Tone [Row 1]": 2})),
        (["流暢さ", "妥当性", "一貫性"] * 2, (2, {"流暢さ": 2, "妥当性": 2, "一貫性": 2})),
        ([f"{n}. {x}" for n, x in enumerate(["Fluency", "Adequacy"] * 3, 1)], BOTH),
        ([f"{text} [{x}]" for text in TEXTS for x in ("Fluency", "Adequacy")], BOTH),
        ([f"Rate it [{x}]" for _ in TEXTS for x in ("Fluency", "Adequacy")], BOTH),
        ([f"{x} [{text}]" for x in ("Fluency", "Adequacy") for text in TEXTS], BOTH),
        (
            [f"{x} of clip {n}" for x in ("Pitch", "Pace") for n in "123"],
            (3, {"Pitch of clip …": 3, "Pace of clip …": 3}),
        ),
        (
            [f"{text} {x}" for text in TEXTS for x in ("Is it true?", "Is it kind?")],
            (3, {"…. Is it true?": 3, "…. Is it kind?": 3}),
        ),
        ([f"{text} [System {x}]" for text in TEXTS for x in "AB"], (6, {"label": 6})),
        (
            [f"{x} [System {y}]" for _ in TEXTS for x in ("Fluency", "Adequacy") for y in "AB"],
            (6, {"Fluency": 6, "Adequacy": 6}),
        ),
        ([*TEXTS, "Are you a doctor?", "Some more.", "The last."], (6, {"label": 6})),
        (["Clip 1", "Clpi 2", "Clip 3", "Clip 4"], (4, {"label": 4})),
        ([*TEXTS, "A filler.", "Some more.", "A filler."], (6, {"label": 6})),
    ],
)
def test_headings_say_what_the_items_and_questions_are(form, headings, expected):
    assert shape(form(*headings)) == expected


def test_each_kind_of_answer_is_a_question(form):
    batch = form(*TEXTS, *((f"Did {x} see it?", YES_NO) for x in ("she", "he")))
    assert shape(batch) == (5, {"label": 3, "Did … see it?": 2})


def test_what_is_asked_about_the_person_is_no_item(form):
    batch = form(
        ("Your name", ("Ana", "Bo", "Cy", "Di")),
        ("What is your age?", ("21", "34", "28", "40")),
        ("Gender", ("1", "2", "2", "1")),
        ("Do you own a pet?", YES_NO),
        *(f"How clear is text {n}?" for n in "123"),
        ("Attention check: choose 3", ("3",) * 4),
        ("Any comments?", PROSE),
    )
    assert shape(batch) == (3, {"How clear is text …?": 3})
    first = batch.attributes[batch.judgements[0].annotator]
    assert first == {"what is your age?": "21", "gender": "1", "do you own a pet?": "Yes"}
    assert "Ana" not in batch.kept
    for passed in ("free text (1): 'Any comments?'", "identify people (1): 'Your name'"):
        assert passed in batch.notes


def test_a_trait_that_is_asked_of_every_item_is_a_question(form):
    batch = form(*((f"Age of speaker {n}", ("20", "31", "45", "50")) for n in "12"))
    assert shape(batch) == (2, {"Age of speaker …": 2})


def test_a_reason_after_each_rating_belongs_to_its_item(form):
    columns = [x for t in TEXTS for x in (t, ("Why?", [f"{y} {t}" for y in PROSE]))]
    batch = form(*columns)
    assert shape(batch) == (3, {"label": 3, "Why?": 3})
    assert batch.questions["Why?"].kind == "text"


def test_the_items_of_a_quiz_have_options_of_their_own(form):
    options = [[f"{x}{n}" for n in "aaba"] for x in ("cat", "dog", "bird")]
    assert shape(form(*zip(TEXTS, options, strict=True))) == (3, {"label": 3})


def test_a_scale_with_labelled_ends_keeps_its_numbers(form):
    batch = form(("Clip 1", ("1 - Bad", "2", "3", "2")), ("Clip 2", ("2", "3", "3", "4")))
    assert [x.values["Clip …"] for x in batch.judgements[:2]] == ["1", "2"]


def test_the_user_can_choose_otherwise(form):
    headings = ["Fluency", "Adequacy"] * 3
    assert shape(form(*headings, layout="items")) == (6, {"label": 6})
    assert shape(form(*headings, labels=["fluency"])) == (3, {"Fluency": 3})
    assert shape(form("Clip 1", "Gender", labels=["Clip 1", "Gender"])) == (2, {"label": 2})


def test_a_form_that_is_filled_in_for_each_item_asks(form):
    columns = [("Your name", "aabb"), ("Which essay?", "xyxy"), ("How good?", "1112")]
    with pytest.raises(AmbiguousFile, match=r"the item that 'Which essay\?' names"):
        form(*columns)
    assert form(*columns, items=["Which essay?"]) is None
