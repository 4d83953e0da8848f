"""PostgreSQL, Redis and Celery go away, or a pooler comes between. The tests bring their own."""

from contextlib import closing

import pytest

from tests.conftest import NO_MODEL
from tests.support.installation import Installation, eventually
from tests.support.services import pgbouncer
from tests.system.faults.scene import ANSWERS, Gate, Lead, crowd_at_work, hurry, select, stored
from tests.system.faults.services import PostgreSQL, Redis

pytestmark = pytest.mark.slow
BROWSER = {"Accept": "text/html", "Accept-Language": "es"}


@pytest.fixture
def postgres():
    with closing(PostgreSQL()) as server:
        yield server


@pytest.fixture
def redis():
    with closing(Redis()) as server:
        yield server


@pytest.fixture
def lab(tmp_path, postgres):
    variables = {"DATABASE_URL": postgres.url, "MANYVOICES_EMBEDDINGS": NO_MODEL}
    with closing(Installation(tmp_path, **variables)) as site:
        yield hurry(site)
    print(site.log.read_text("utf-8"))  # pytest shows this beside a failure.


@pytest.mark.slow
def test_redis_a_worker_and_postgresql_go_in_turn_under_a_crowd_and_jobs(lab, postgres, redis):
    """One installation meets them all, as starting its processes is most of the cost."""
    lab.env["REDIS_URL"] = redis.url
    lab.serve("--processes", "1")
    with Lead(lab) as lead:
        lead.sign_up()
        with crowd_at_work(lab, "crowd") as crowd:
            redis_and_a_worker_go(lab, lead, crowd, redis)
            assert crowd.statuses.keys() == {200}
            redis.start()
            postgresql_crashes(lab, lead, crowd, postgres)
        assert crowd.statuses.keys() == {200, 503}

        # Nobody asks during this restart, so every thread is left with a dead connection.
        postgres.stop()
        postgres.start()
        assert {lead.get("/").status_code for _ in range(8)} == {200}
        lead.bring_in("afterwards")
        lead.finds_it_whole()


def redis_and_a_worker_go(lab, lead, crowd, redis):
    gate = Gate(lab)
    lead.bring_in("killed")
    eventually(lambda: "Redis is not answering" in lead.job()["step"])
    crowd.goes_on()

    # The message goes with Redis before any worker has seen it.
    redis.start()
    eventually(redis.has_messages)
    redis.close()
    redis.start()
    worker = lab.start("worker", "--concurrency", "1")
    assert gate.holder() == worker.pid

    worker.kill()
    eventually(lambda: "Interrupted" in lead.job()["step"])
    worker = lab.start("worker", "--concurrency", "1")
    assert gate.holder(2) == worker.pid
    redis.close()
    gate.open()
    lead.finds_it_whole()


def postgresql_crashes(lab, lead, crowd, postgres):
    gate = Gate(lab)
    lead.bring_in("crash")
    gate.holder()
    postgres.stop(crash=True)
    gate.open()

    eventually(lambda: crowd.statuses[503] and gate.has_seen_an_error())
    page = lead.get("/studies/crowd/", headers=BROWSER)
    assert (page.status_code, page.headers["Refresh"]) == (503, "10")
    assert "database is not answering" in page.text
    form = lead.submit("/studies/crowd/manage/", {"title": "New"})
    assert (form.status_code, "Refresh" in form.headers) == (503, False)
    assert "database is not" in lead.get("/api/v1/studies/").json()["errors"][0]
    assert "El servidor no responde" in lead.get("/join/any/", headers=BROWSER).text
    assert lab.status("/healthz") == 503

    postgres.start()
    lead.finds_it_whole()
    # The kill used up one of its job's attempts, and the outage none.
    query = "SELECT attempts FROM projects_job WHERE kind = 'ingest' ORDER BY id"
    assert select(lab, query) == [(2,), (1,)]


def test_a_whole_study_runs_behind_pgbouncer_in_transaction_mode(lab, postgres):
    with pgbouncer(postgres.url) as lab.env["DATABASE_URL"]:
        server = lab.serve("--processes", "1")
        with Lead(lab) as lead, crowd_at_work(lab, "crowd", size=3) as crowd:
            lead.sign_up()
            gate = Gate(lab)
            lead.bring_in("pooled")
            gate.holder()
            # The job has had several transactions since it took the study's lock.
            assert lead.submit("/studies/pooled/archive/", {}).status_code == 409
            gate.open()
            lead.finds_it_whole()
            assert lead.get("/studies/pooled/data.zip").status_code == 200
            assert lead.submit("/studies/pooled/archive/", {}).status_code == 200
            lab.run("backup", "backup.zip")
        assert crowd.statuses.keys() == {200}
        assert "is in use" in lab.attempt("restore", "backup.zip", "--overwrite").stderr
        lab.kill(server)
        lab.run("restore", "backup.zip", "--overwrite")
        assert stored(lab, "pooled") == {("tea", "counted"): ANSWERS}
        assert select(lab, "SELECT 1 FROM pg_locks WHERE locktype = 'advisory'") == []
    assert "Traceback" not in lab.log.read_text("utf-8")
