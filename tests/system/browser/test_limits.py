from types import SimpleNamespace

from playwright.sync_api import expect

from projects.views import ratelimit
from tests.support.browsing import press
from tests.support.studies import Person, statuses


def test_the_page_waits_out_a_limit_and_loses_nothing(live_server, make_stage, visit, monkeypatch):
    """The server is in this process, so that the test can set its limits and its clock."""
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(ratelimit, "time", clock)
    for name in ("ARRIVALS", "ANSWERS"):
        monkeypatch.setattr(ratelimit, name, ratelimit.TokenBucket(1, 1))
    first = Person(make_stage(per_item=2), "first")

    page = visit(f"{live_server.url}{first.path}?PROLIFIC_PID=second", phone=True)
    expect(page.get_by_role("heading", name="This link is busy")).to_be_visible()
    clock.now += 1
    page.get_by_label("Your answer").fill("make tea")
    press(page, "Submit")
    expect(page.get_by_text("Not saved yet")).to_be_visible()
    expect(page.get_by_label("Your answer")).to_have_value("make tea")
    assert statuses() == []
    clock.now += 1
    expect(page.get_by_text("This is your completion code")).to_be_visible()
    assert statuses() == ["counted"]
