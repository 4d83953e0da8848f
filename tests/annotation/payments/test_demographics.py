import pytest

from annotation.crowd import exclusions
from tests.support.pages import upload
from tests.support.paid import PAY, Participant, click, enrolment, said

HEADER = (
    "Submission id,Participant id,Status,Started at,Time taken,Completion code,Total approvals,"
    "Age,Sex,Fluent languages\n"
)
ROW = "s1,{},APPROVED,2026-01-01T10:00:00Z,600,CODE,12,{}\n"


def join(client, text="", **people):
    rows = "".join(ROW.format(name, cells) for name, cells in people.items())
    return said(click(client, PAY, demographics=upload("export.csv", text or HEADER + rows)))


def attributes(name):
    return enrolment(name).annotator.attributes


def test_demographics_become_attributes_without_ids_or_times(link, client):
    Participant(link, "a").arrive(), Participant(link, "b").arrive()
    told = join(client, a='34,Female,"English, Urdu"', b="DATA_EXPIRED,Male,", stranger="20,Male,")
    assert attributes("a") == {
        **{"age": "34", "age group": "25 to 34"},
        **{"sex": "Female", "fluent languages": "English, Urdu"},
    }
    assert attributes("b") == {"sex": "Male"}
    assert "demographics of 2 people" in told
    assert "did not come to this study (1): 'stranger'" in told


def test_revoking_takes_values_away_and_withdrawing_keeps_them_out(link, client):
    Participant(link, "a").arrive(), Participant(link, "b").arrive()
    exclusions.withdraw(enrolment("b").annotator, False)
    join(client, a="34,Female,English", b="40,Male,English")
    assert "revoked their consent" in join(client, a=",".join(["CONSENT_REVOKED"] * 3))
    assert attributes("a") == attributes("b") == {}


def test_what_somebody_told_the_questionnaire_stays(make_link, client):
    link = make_link(questionnaire=[{"key": "sex", "prompt": "Sex?", "kind": "text"}])
    Participant(link, "a").post(questionnaire={"sex": "f"})
    join(client, a=",Female,")
    assert attributes("a") == {"sex": "f", "sex (prolific)": "Female"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,age\na,3\n", "has no column 'participant id'"),
        ("Participant id,Status\na,APPROVED\n", "has no demographic columns"),
        ("Participant id,Age\nz,30\n", "none of its participants came to this study: 'z'"),
    ],
)
def test_another_file_is_refused(link, client, text, cause):
    Participant(link, "a").arrive()
    assert cause in join(client, text)


def test_a_file_with_all_of_prolifics_columns(link, client, data):
    Participant(link, name := "1".zfill(24)).arrive()
    join(client, (data / "formats" / "prolific_demographics_synthetic.csv").read_text("utf-8"))
    assert set(attributes(name)) == {
        *("age", "age group", "sex", "ethnicity simplified", "nationality", "language"),
        *("country of birth", "country of residence", "fluent languages"),
        *("student status", "employment status"),
    }
