import time

import jwt
import pytest

from manyvoices.errors import InputError
from projects.prolific import signed_links
from projects.prolific.signed_links import signed_parameters

ADDRESS = "https://lab.example/join/abc/"
URL = f"{ADDRESS}?PROLIFIC_PID=p1&STUDY_ID=s1&SESSION_ID=x1"


def test_the_identity_comes_from_the_claims(prolific):
    expected = {"PROLIFIC_PID": "p1", "STUDY_ID": "s1", "SESSION_ID": "x1"}
    assert signed_parameters(prolific.sign(URL), ADDRESS, prolific.workspace) == expected
    just_expired = prolific.sign(URL, exp=int(time.time()) - 5)
    assert signed_parameters(just_expired, ADDRESS, "") == expected
    assert prolific.calls("jwks") == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"exp": 1_000_000}, "expired"),
        ({"exp": None}, "signature"),
        ({"iss": "https://other.example"}, "signature"),
        ({"key": "second"}, "signature"),
        ({"kid": "second"}, "signature"),
        ({"aud": "https://lab.example/join/abc/d/"}, "another study"),
        ({"aud": f"https://other.example/join/abc/?{ADDRESS}"}, "another study"),
        ({"prolific": {"PROLIFIC_PID": "p1", "workspace_id": "w"}}, "another team"),
    ],
)
def test_a_wrong_link_is_refused(prolific, change, cause):
    with pytest.raises(InputError, match=cause):
        signed_parameters(prolific.sign(URL, **change), ADDRESS, prolific.workspace)


def test_only_rs256_is_taken(prolific):
    claims = jwt.decode(prolific.sign(URL), options={"verify_signature": False})
    others = [
        jwt.encode(claims, k, x, {"kid": "first"}) for k, x in [("k" * 32, "HS256"), (None, "none")]
    ]
    for token in (*others, "", "a.b.c", "é\ud800"):
        with pytest.raises(InputError, match="signature"):
            signed_parameters(token, ADDRESS, "")
    assert prolific.requests == []


def test_keys_are_fetched_daily_and_for_a_new_one_but_not_on_every_request(prolific):
    signed_parameters(prolific.sign(URL), ADDRESS, "")
    keys = signed_links._cache[prolific.url]
    prolific.kids = ["first", "second"]
    with pytest.raises(InputError):
        signed_parameters(prolific.sign(URL), ADDRESS, "")
    assert prolific.calls("jwks") == 1

    keys.tried -= signed_links.PAUSE
    assert signed_parameters(prolific.sign(URL), ADDRESS, "")

    prolific.kids = ["second"]
    keys.tried = keys.fetched = keys.fetched - signed_links.KEYS_LAST
    with pytest.raises(InputError, match="signature"):
        signed_parameters(prolific.sign(URL, kid="first"), ADDRESS, "")
    assert prolific.calls("jwks") == 3


def test_without_keys_nobody_is_let_in(prolific, monkeypatch, db):
    prolific.fail("jwks", 503)
    with pytest.raises(InputError, match="just now"):
        signed_parameters(prolific.sign(URL), ADDRESS, "")
    monkeypatch.delenv("MANYVOICES_PROLIFIC_URL")
    with pytest.raises(InputError, match="tell the researchers"):
        signed_parameters(prolific.sign(URL), ADDRESS, "")
    assert len(prolific.requests) == 1
