import os
import signal

import pytest

from tests.faults.scene import Gate, Lead, hurry, stored


@pytest.mark.slow
def test_a_job_outlives_its_runner_and_then_the_server_and_nothing_is_doubled(site):
    server, gate = hurry(site).serve("--processes", "1"), Gate(site)
    with Lead(site) as lead:
        lead.sign_up()
        lead.bring_in("kills")

        os.kill(gate.holder(), signal.SIGKILL)
        assert site.answers()
        assert gate.holder(2) != gate.holder()

        site.kill(server)
        assert {status for _, status in stored(site, "kills")} == {"pending"}
        site.serve("--processes", "1")
        gate.holder(3)
        gate.open()
        lead.finds_it_whole()
    assert "Traceback" not in site.log.read_text("utf-8")
