"""schemathesis sends what the OpenAPI document allows, and what it forbids, to every operation."""

import json
import re

import pytest
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from analysis.exports import stored_exports
from analysis.exports.options import ExportOptions
from annotation.stages import lifecycle
from projects.accounts import api_tokens
from tests.support import damage
from tests.support.pages import do_jobs
from tests.support.studies import Person


@pytest.fixture
def real(lead, make_form):
    """What the paths name."""
    stage = make_form()
    Person(stage, "a").give(score=1)
    job = stored_exports.enqueue_export(lead.memberships.get(), ExportOptions(data_only=True))
    do_jobs()
    item = stage.items.first()
    return {"key": "study", "stage_key": "form", "item_id": item.pk, "job_id": job.pk}


@pytest.fixture
def application(real):
    """As with Django's own client, the test's transaction stays open between requests."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield get_wsgi_application()
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


@pytest.mark.slow
def test_no_request_gives_a_server_error(lead, real, application):
    import schemathesis  # It takes a second to load.

    headers = {"Authorization": f"Bearer {api_tokens.issue_token(lead, 'script')}"}
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", application)
    schema.config.generation.update(with_security_parameters=False)

    def statuses(operation):
        found, keys = set(), {x: real[x] for x in re.findall(r"{(\w+)}", operation.path)}
        takes_input = operation.body or operation.query
        modes = list(schemathesis.GenerationMode)[: 2 if takes_input else 1]

        @seed(damage.SEED)
        @settings(
            max_examples=6 * damage.TIMES,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(st.one_of([operation.as_strategy(x, path_parameters=keys) for x in modes]))
        def send(case):
            with damage.undone():
                response = case.call(headers=headers)
            assert response.status_code < 500
            found.add(response.status_code)

        send()
        return found

    for operation in (x.ok() for x in schema.get_all_operations()):
        assert statuses(operation) - {401, 403, 404}, operation.label


STAGE = "studies/study/stages/form/"
QUESTIONS = [
    {"key": "score", "kind": "scale", "min": 1, "max": 3},
    {"key": "pick", "kind": "choice", "options": ["a", {"key": "b", "label": "B"}]},
    {"key": "size", "kind": "number", "min": 0, "max": 9.5},
]
NEW = [{"key": "a", "type": "collect"}, {"key": "b", "type": "cluster", "from": "a"}]
FROM_RECIPE = {"title": "T", "recipe": "commonsense", "settings": {"per_item": 2}}
FROM_RECIPE |= {"stage_settings": {"groups": {"type": "cluster", "from": "answers"}}}
# The schema leaves these bodies open, so schemathesis seldom gets past their first check.
BODIES = {
    "new study": ("POST", "/api/v1/studies/", {"title": "T", "study": "t", "stages": NEW}),
    "from a recipe": ("POST", "/api/v1/studies/", FROM_RECIPE),
    "new items": ("POST", f"/api/v1/{STAGE}items/", [{"id": "x", "text": "Hi"}]),
    "new export": ("POST", "/api/v1/studies/study/exports/", {"splits": "80/10/10", "seed": 1}),
    "settings": ("PATCH", f"/api/v1/{STAGE}", lambda values: values),
    "builder": ("POST", f"/{STAGE}", lambda values: {"values": values, "then": "check"}),
    "preview": ("POST", f"/{STAGE}try/next/", lambda values: {"draft": values, "lease": 1}),
}


@pytest.mark.method("commonsense")
@pytest.mark.parametrize("name", BODIES)
def test_a_damaged_body_gives_no_server_error(lead, client, make_form, name):
    method, path, body = BODIES[name]
    stage = make_form(questions=QUESTIONS)
    body = body(lifecycle.settings_of(stage)) if callable(body) else body

    def status(body):
        with damage.noting(body), damage.undone():
            return client.generic(method, path, json.dumps(body), "application/json").status_code

    def attempt(random):
        assert status(damage.tree(body, random)) < 500

    assert status(body) < 300
    damage.survives(attempt, 12, name)


def test_an_annotators_damaged_request_gives_no_server_error(make_form):
    person = Person(make_form(), "a")
    lease = {"lease": person.post()["lease"]}
    bodies = [lease | {"answer": {"score": 1}, "revise": True, "typing": {"typed": 3}}]
    bodies += [lease | {"skip": True}, lease | {"problem": "Odd"}, lease | {"draft": {"a": 1}}]
    bodies += [{"comment": "Fine"}, {"consent": True, "version": 1}, {"questionnaire": {"a": "b"}}]

    def attempt(random):
        with damage.noting(body := damage.tree(random.choice(bodies), random)), damage.undone():
            assert person.send(body).status_code < 500

    damage.survives(attempt, 50)
