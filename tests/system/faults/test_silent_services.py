"""Outside services accept a request and then say nothing. Were a job to wait, these would hang."""

import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from manyvoices.errors import InputError
from manyvoices.text.downloads import Download, model_file
from projects.jobs import runner, waiting
from projects.jobs.queue import enqueue, job
from projects.models import Job
from projects.prolific import signed_links
from projects.studies import create_study, study_lock
from projects.views import outside_waits
from tests.support.chat import Fault, chat_server
from tests.support.installation import eventually
from tests.system.faults.scene import Lead, select
from tests.system.faults.services import Redis

MODELS = "/studies/study/stages/answers/models/"


@pytest.fixture
def silent():
    with chat_server(lambda body: Fault(hangs=True)) as server:
        yield server


@pytest.mark.slow
@pytest.mark.parametrize("runs_jobs", ["serve", "celery"])
def test_a_silent_model_server_holds_up_no_other_job_and_stop_ends_the_wait(
    site, silent, runs_jobs
):
    with closing(Redis()) as redis:
        if runs_jobs == "celery":
            redis.start()
            site.env["REDIS_URL"] = redis.url
            site.start("worker", "--concurrency", "1")
        site.serve("--processes", "1")
        with Lead(site) as lead:
            lead.sign_up()
            site.load_questions(3)
            form = {"name": "lab", "url": silent.url, "concurrency": 2}
            lead.submit(
                "/account/models/", form | {"length_field": "max_tokens", "response_format": "text"}
            )
            form = {"choice": "lab/tiny", "samples": 1}
            seen = re.search(r'name="start" value="(\w+)"', lead.submit(MODELS, form).text)[1]
            page = lead.submit(MODELS, form | {"start": seen}).url.path
            eventually(lambda: len(silent.requests) == 2)
            eventually(lambda: "Waiting for tiny on lab" in lead.get(page).text)

            def jobs():
                return dict(select(site, "SELECT kind, state FROM projects_job"))

            lead.bring_in("other")
            lead.get("/studies/study/results/")
            lead.submit("/studies/study/export/", {"splits": "80/10/10", "seed": 0})
            others = dict.fromkeys(["ingest", "report", "export"], "done")
            eventually(lambda: jobs() == others | {"run": "running"})

            assert "A lead stopped it" in lead.submit(page, {"stop": ""}).text
            eventually(lambda: jobs()["run"] == "done" and silent.hung_up == 2)
            assert len(silent.requests) == 2


@job("downloading")
def download_under_the_lock(job, feedback):
    with study_lock(job.study.key):
        try:
            feedback.note(model_file("lab/encoder", "weights").name)
        except OSError as error:
            feedback.note(str(error))


@job("locking")
def take_the_lock(job, feedback):
    with study_lock(job.study.key):
        feedback.step_aside()


def after_a_turn(queued):
    Job.objects.filter(pk=queued.pk).update(due=queued.created)
    runner.start_job(queued.pk)
    queued.refresh_from_db()
    return queued


@pytest.mark.parametrize("arrives", [True, False])
def test_a_job_lets_go_of_its_study_and_its_runner_during_a_download(
    transactional_db, monkeypatch, tmp_path, arrives
):
    ended, started = threading.Event(), []

    def download(self):
        started.append(self)
        ended.wait()
        if not arrives:
            raise TimeoutError
        return tmp_path / self.file

    monkeypatch.setattr(Download, "run", download)
    monkeypatch.setattr(waiting, "PATIENCE_SECONDS", 0)
    study = create_study("study", "Study")
    first, second = (enqueue(study, "downloading", "Testing", number=n) for n in (1, 2))
    for each in (first, second, first):
        assert (after_a_turn(each).state, each.attempts) == ("queued", 0)
        assert each.step == "Waiting for lab/encoder to download from huggingface.co"
    runner.run_job((other := enqueue(study, "locking", "Testing")).pk)
    assert Job.objects.get(pk=other.pk).state == "done"

    ended.set()
    outcome = "weights" if arrives else "it is not on this machine, and downloading it failed"
    for each in (first, second):
        assert eventually(lambda each=each: after_a_turn(each).notes) == [outcome]
    assert len(started) == 1


def test_a_job_that_finds_no_room_to_step_aside_says_so(transactional_db, monkeypatch):
    monkeypatch.setattr(runner, "_aside", threading.Semaphore(0))
    queued = after_a_turn(enqueue(create_study("study", "Study"), "locking", "Testing"))
    assert (queued.state, queued.attempts) == ("queued", 0)
    assert "jobs that use the network" in queued.step


def test_a_job_that_waits_for_its_study_says_so(transactional_db, monkeypatch):
    monkeypatch.setattr("projects.studies.PATIENCE_SECONDS", 0)
    queued = enqueue(create_study("study", "Study"), "locking", "Testing")
    with ThreadPoolExecutor(1) as pool, study_lock("study"):
        pool.submit(runner.start_job, queued.pk)
        eventually(Job.objects.filter(step=runner.STUDY_IS_BUSY).exists)
    eventually(Job.objects.filter(state="done").exists)


def test_pages_that_wait_for_a_silent_service_leave_threads_for_other_leads(
    lead, client, silent, monkeypatch
):
    monkeypatch.setattr(outside_waits, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr("projects.model_servers.single_request.TEST_SECONDS", 0.1)
    silent.connect()

    def test():
        return client.post("/account/models/", {"test": "mock"}, follow=True).text

    with outside_waits.outside_wait(), outside_waits.outside_wait():
        assert "nothing was sent" in test()
    assert silent.requests == []
    assert "did not answer in time" in test()


def test_only_one_arrival_waits_for_a_silent_prolific(monkeypatch):
    monkeypatch.setattr(signed_links, "PATIENCE", 0)
    with socket.create_server(("127.0.0.1", 0)) as prolific, ThreadPoolExecutor(1) as pool:
        address = f"http://127.0.0.1:{prolific.getsockname()[1]}"
        monkeypatch.setattr("projects.prolific.service.address", lambda: address)
        first = pool.submit(signed_links._key, "first")
        with prolific.accept()[0]:
            with pytest.raises(InputError, match="cannot be checked just now"):
                signed_links._key("first")
            assert not first.done()
        assert isinstance(first.exception(), InputError)
