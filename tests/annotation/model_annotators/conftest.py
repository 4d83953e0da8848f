import pytest

from annotation.model_annotators import run_setup, runs
from annotation.model_annotators.run_job import execute_run
from manyvoices.progress import ProgressReporter
from tests.support.chat import chat_server


@pytest.fixture
def chat(monkeypatch):
    """A model server that answers a `collect` question. Retries do not wait."""
    monkeypatch.setattr("projects.model_servers.client.FIRST_WAIT", 0)
    monkeypatch.setattr("annotation.model_annotators.server_run.HEAD_START_SECONDS", 0)
    with chat_server(lambda body: {"answers": ["tea"]}, key="sk-a-long-secret") as server:
        yield server


@pytest.fixture
def ask(db, chat):
    """Works on a new run of `chat`'s model, one request at a time unless told otherwise."""

    def ask(stage, concurrency=1, feedback=None, **options):
        order = run_setup.run_options(
            stage, chat.connect(concurrency=concurrency), "all", **options
        )
        execute_run(run := runs.create(stage, order), feedback or ProgressReporter())
        run.refresh_from_db()
        return run

    return ask
