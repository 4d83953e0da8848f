from contextlib import suppress
from datetime import timedelta

import pytest
from django.utils import timezone

from manyvoices.errors import InputError
from projects.jobs.queue import enqueue, job
from projects.jobs.runner import MAX_ATTEMPTS, run_job
from projects.models import Job
from projects.studies import create_study
from tests.support.installation import eventually

runs = []


@job("test")
def work(job, feedback):
    runs.append(job.pk)
    match job.arguments.get("then"):
        case "refuse":
            raise InputError("the file is empty.")
        case "crash":
            raise KeyError("a secret")
        case "report":
            feedback.progress("Counting", 3, 4)
            eventually(lambda: Job.objects.filter(step="Counting", done=3, total=4).exists())
            feedback.note("One was odd.")
        case "give way":
            with suppress(Exception):
                feedback.give_way()
        case "be overtaken":
            Job.objects.update(attempts=job.attempts + 1)


@pytest.fixture
def queued(transactional_db):
    runs.clear()
    study = create_study("study", "Study")
    return lambda **arguments: enqueue(study, "test", "Testing", **arguments)


def finished(job):
    run_job(job.pk)
    job.refresh_from_db()
    return job


def test_progress_is_visible_while_the_job_runs_and_notes_after(queued):
    job = finished(queued(then="report"))
    assert (job.state, job.notes) == ("done", ["One was odd."])


def test_a_double_click_and_a_message_sent_twice_run_the_job_once(queued):
    job = queued()
    assert queued().pk == job.pk
    finished(finished(job))
    assert runs == [job.pk]
    assert queued().pk != job.pk


def test_a_failure_gives_the_cause_only_when_it_is_meant_for_the_user(queued):
    assert finished(queued(then="refuse")).error == "the file is empty."
    crashed = finished(queued(then="crash"))
    assert crashed.state == "failed"
    assert "KeyError" in crashed.error
    assert "secret" not in crashed.error


def test_a_running_job_is_taken_over_only_when_its_lease_has_passed(queued):
    job = queued()
    Job.objects.update(state="running", attempts=1, due=timezone.now() + timedelta(minutes=1))
    assert finished(job).state == "running"
    Job.objects.update(due=timezone.now())
    assert (finished(job).state, job.attempts) == ("done", 2)


def test_a_runner_that_was_overtaken_writes_nothing(queued):
    assert finished(queued(then="be overtaken")).state == "running"


def test_a_job_that_keeps_killing_its_runner_is_given_up(queued):
    job = queued()
    Job.objects.update(state="running", attempts=MAX_ATTEMPTS)
    assert "interrupted" in finished(job).error
    assert not runs


def test_a_long_job_lets_a_waiting_one_go_first_once_it_has_had_its_turn(queued, monkeypatch):
    waiting = queued()
    assert finished(queued(then="give way")).state == "done"
    monkeypatch.setattr("projects.jobs.runner.TURN_SECONDS", -1)
    job = finished(queued(then="give way"))
    assert (job.state, job.attempts) == ("queued", 0)
    assert job.due > waiting.due
    finished(waiting)
    assert finished(job).state == "done"
