"""With no option set, a run works against the mock of each provider."""

import json
from contextlib import ExitStack

import pytest

from annotation.models import Judgement, Run
from manyvoices.errors import InputError
from projects.model_servers.addresses import Address, normalised
from projects.model_servers.completions import Completion
from projects.model_servers.dialects import ChatRequest, Dialect, Negotiation
from projects.models import ModelServer
from tests.support import providers
from tests.support.chat import Fault, chat_server

ANNOTATE = ("annotate", "study", "--model", "tiny", "--json")
TEA = {"answers": ["tea"]}
USUAL = {"temperature": 0, "max_tokens": 200, "length_field": "max_tokens"}
USUAL |= {"response_format": "json_schema", "strict": True, "bounds": True}
THINKS = {"max_tokens": 25_200}
REASONS = THINKS | {"temperature": None, "length_field": "max_completion_tokens"}
NO_SCHEMA = {"response_format": "json_object", "strict": False, "bounds": False}


@pytest.fixture
def connect(db, run, monkeypatch):
    """Starts a provider's mock, and connects it by the address that the provider gives out."""
    monkeypatch.setenv("MANYVOICES_MODEL_KEY", key := "sk-a-long-secret")

    def connect(provider, *options, reply=lambda body: TEA):
        server = stack.enter_context(chat_server(reply, key=key, provider=provider()))
        run("connect", "lab", server.url + provider.address, *options)
        return server

    with ExitStack() as stack:
        yield connect


@pytest.mark.parametrize(
    ("provider", "differences", "lessons"),
    [
        (providers.OpenAI, REASONS, 2),
        (providers.Azure, REASONS | NO_SCHEMA, 3),
        (providers.Anthropic, {"temperature": None, "bounds": False}, 2),
        (providers.Gemini, THINKS, 1),
        (providers.Vllm, {"max_tokens": None}, 2),
        (providers.Ollama, THINKS, 1),
        (providers.LlamaCpp, THINKS, 1),
        (providers.Mistral, THINKS, 0),
    ],
)
def test_a_run_learns_what_the_server_takes_once_and_records_what_it_sent(
    connect, make_stage, run, monkeypatch, provider, differences, lessons
):
    monkeypatch.setattr("annotation.model_annotators.server_run.HEAD_START_SECONDS", 60)
    make_stage(3, max_length=200)
    server = connect(provider)
    done = run(*ANNOTATE).json
    assert (done["state"], done["requests"]) == ("done", len(server.requests))
    assert len(server.requests) == 3 + lessons
    assert list(Judgement.objects.values_list("answer", flat=True)) == [TEA] * 3

    sent, last = done["settings"], server.requests[-1]
    assert {name: sent[name] for name in USUAL} == USUAL | differences
    assert sent["temperature"] == last.get("temperature")
    assert sent["max_tokens"] == last.get(sent["length_field"])
    assert sent["strict"] == providers.schema_in(last).get("strict", False)
    assert ("temperature:none" in done["signature"]) == ("temperature" not in last)

    run("connect", "lab", "--concurrency", 2)
    assert run(*ANNOTATE).json["reused"] == 3
    assert run(*ANNOTATE, "--samples", 2).json["labels"] == 6
    assert len(server.requests) - lessons in (6, 9)


def test_no_page_file_or_paper_claims_a_temperature_that_was_not_sent(
    connect, make_stage, run, lead, client, tmp_path
):
    make_stage(2)
    connect(providers.OpenAI)
    run("simulate", "study")
    with pytest.raises(InputError, match="cap of 1 request"):
        run(*ANNOTATE, "--cap", 1)
    assert "takes no temperature" in run(*ANNOTATE, "--samples", 2, "--temperature", 0.5).err
    page = f"/studies/study/stages/answers/models/{Run.objects.last().pk}/"
    assert "None sent" in client.get(page).text
    lines = map(json.loads, client.get(page, {"replies": ""}).streaming_content)
    assert [x["temperature"] for x in lines] == [None] * 4
    assert "takes no temperature" in client.get("/account/models/").text

    run("export", "study", "--out", tmp_path / "out")
    methods = (tmp_path / "out/paper/methods.tex").read_text("utf-8")
    assert "its default temperature" in methods
    assert "temperature 0" not in methods


def test_a_run_never_mixes_temperatures(make_stage, chat, ask):
    chat.faults = [None, Fault(400, body={"error": "`temperature` is deprecated for this model."})]
    with pytest.raises(InputError, match="no longer takes the temperature"):
        ask(stage := make_stage(3))
    assert (Judgement.objects.count(), Run.objects.get().settings["temperature"]) == (1, 0)
    assert ask(stage).settings["temperature"] is None


def test_a_chosen_limit_is_kept_and_thinking_is_named_as_the_cause(connect, make_stage, run):
    make_stage(2)
    server = connect(providers.Ollama)
    with pytest.raises(InputError, match=r"Nothing was labelled\. Cut off: the model's thinking"):
        run(*ANNOTATE, "--max-tokens", 50)
    assert [x["max_tokens"] for x in server.requests] == [50, 50]


def test_the_released_options_say_what_is_tried_first(connect, make_stage, run):
    make_stage()
    options = ("--length-field", "max_completion_tokens", "--response-format", "json_object")
    server = connect(providers.Anthropic, *options)
    assert run(*ANNOTATE).json["settings"]["response_format"] == "text"
    assert server.requests[0]["response_format"] == {"type": "json_object"}
    assert all("max_completion_tokens" in x for x in server.requests)


def test_one_schemas_fault_is_not_held_against_the_model(connect, make_form, run):
    make_form(questions=[{"key": "size", "kind": "choice", "options": ['12"', '7"']}])
    connect(providers.OpenAI, reply=lambda body: {"size": '7"'})
    done = run(*ANNOTATE).json
    assert (done["state"], done["settings"]["strict"]) == ("done", False)
    learnt = ModelServer.objects.get().dialects["tiny"]
    assert (learnt["response_format"], learnt["fallback_format"]) == ("json_schema", "")


def test_a_change_that_did_not_help_is_not_remembered(make_stage, chat, ask):
    too_long = "You requested 9096 tokens (8896 in the messages, 200 in the completion)."
    chat.faults = [Fault(400, body={"error": too_long})] * 2
    ask(make_stage(2))
    assert ["max_tokens" in x for x in chat.requests] == [True, False, True]
    assert ModelServer.objects.get().dialects["tiny"]["refused_limit"] is None


def test_a_wrong_key_stops_at_once_although_gemini_answers_400(connect, make_stage, run):
    make_stage(3)
    connect(providers.Gemini, "--concurrency", 1).key = "another"
    with pytest.raises(InputError, match=r"does not accept its key \(400\)"):
        run(*ANNOTATE)
    assert Run.objects.get().requests == 1


def test_other_refusals_lead_to_the_change_that_they_ask_for():
    schema = {"type": "object", "properties": {"minimum": {"type": "number", "minimum": 0}}}
    request = ChatRequest("m", "Rate it.", "A bus", 100, schema, 1.5)

    def body_after(complaint):
        negotiation = Negotiation(request, Dialect())
        return negotiation.tries_again(Completion("", complaint, final=False)) and negotiation.body

    merged = body_after("Developer instruction is not enabled for models/gemma-3-27b-it")
    assert merged["messages"] == [{"role": "user", "content": "Rate it.\n\nA bus"}]
    unbounded = body_after("For 'number' type, property 'minimum' is not supported")
    assert providers.schema_in(unbounded)["schema"]["properties"] == {"minimum": {"type": "number"}}
    assert not body_after("temperature: range: 0..1")
    assert not body_after("request (9214 tokens) exceeds the available context size (8192 tokens)")


@pytest.mark.parametrize(
    ("typed", "path"),
    [
        ("https://a.example", "/v1/chat/completions"),
        ("https://a.example/v1/chat/completions/", "/v1/chat/completions"),
        ("https://a.example/chat/completions", "/chat/completions"),
        ("https://a.example/openai", "/openai/v1/chat/completions"),
        ("https://a.example/v1/openai", "/v1/openai/chat/completions"),
        ("https://a.example/client/v4/ai/v1", "/client/v4/ai/v1/chat/completions"),
        ("https://generativelanguage.googleapis.com", "/v1beta/openai/chat/completions"),
        ("https://lab.openai.azure.com/", "/openai/v1/chat/completions"),
        (
            "https://a.example/openai/v1?api-version=v1",
            "/openai/v1/chat/completions?api-version=v1",
        ),
        *(
            (
                f"https://a.example{path}?api-version=2024-10-21",
                "/openai/deployments/m/chat/completions?api-version=2024-10-21",
            )
            for path in ("/", "/openai/responses", "/openai/deployments/m")
        ),
    ],
)
def test_an_address_leads_to_the_chat_api_however_it_is_typed(typed, path):
    """Nothing is contacted."""
    stored = normalised(typed)
    assert Address.of(stored).chat_url("m") == "/".join(typed.split("/")[:3]) + path
    assert normalised(stored) == stored
