import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.method("commonsense")

HOSTILE = "<img src=x onerror=alert(1)>{{7*7}}"


@pytest.fixture
def begin(live, visit):
    def begin(items=3, query="?SESSION_ID=s&PROLIFIC_PID=a", **keys):
        link = live.url + live.load_questions(items, **keys)
        page = visit(link + query)
        expect(box(page)).to_be_focused()
        return page

    return begin


def box(page):
    return page.get_by_label("Your answer")


def answer(page, text, done):
    page.keyboard.type(text)
    page.keyboard.press("Enter")
    expect(page.locator("#count")).to_contain_text(f"{done} done")


def stored(live):
    return [(*row["answer"]["answers"], row["status"]) for row in live.judgements()]


def test_keys_drafts_going_back_and_the_code(begin, live, visit):
    page = begin(completion_code="C0DE", return_url="https://a.example/done", instructions="Read")
    expect(page.get_by_text("Read", exact=True)).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("Give at least 1 answer.")

    page.keyboard.type("half a tho")
    page.reload()
    expect(box(page)).to_have_value("half a tho")
    # The Enter that confirms an input method's candidate, as Chromium and Safari send it.
    box(page).dispatch_event("keydown", {"key": "Enter", "isComposing": True, "bubbles": True})
    box(page).dispatch_event("keydown", {"key": "Enter", "keyCode": 229, "bubbles": True})
    answer(page, "ught", 1)
    expect(page.get_by_text("Read", exact=True)).to_be_hidden()
    page.keyboard.press("F1")
    expect(page.get_by_text("Read", exact=True)).to_be_visible()

    page.keyboard.type("the next")
    page.get_by_role("button", name="Back").click()
    expect(box(page)).to_have_value("half a thought")
    box(page).fill(HOSTILE)
    page.keyboard.press("Enter")
    expect(box(page)).to_have_value("the next")
    answer(page, "", 2)
    page.get_by_role("button", name="Skip").click()

    for ending in (page, visit(page.url)):
        expect(ending.locator("#code")).to_have_text("C0DE")
    expect(page.get_by_role("link", name="Return")).to_have_attribute(
        "href", "https://a.example/done"
    )
    assert stored(live) == [
        ("half a thought", "superseded"),
        (HOSTILE, "counted"),
        ("the next", "counted"),
    ]


def test_failed_saves_keep_the_input_and_are_tried_again(begin, live):
    page = begin(items=4, query="")
    trouble = page.get_by_text("Not saved yet")

    page.route("**/next/", lambda route: route.fulfill(status=500, body="<h1>Oops</h1>"))
    answer(page, "first", 0)
    expect(trouble).to_be_visible()
    expect(box(page)).to_have_value("first")
    page.unroute("**/next/")
    expect(page.locator("#count")).to_contain_text("1 done")
    expect(trouble).to_be_hidden()

    # The answer arrives but its reply does not, and the person edits it meanwhile.
    page.route("**/next/", lambda route: (route.fetch(), route.abort()))
    answer(page, "second", 1)
    expect(trouble).to_be_visible()
    box(page).fill("second, edited")
    page.unroute_all(behavior="wait")
    expect(page.locator("#count")).to_contain_text("2 done")

    page.context.clear_cookies()
    answer(page, "third", 3)
    assert stored(live) == [
        ("first", "counted"),
        ("second", "superseded"),
        ("second, edited", "counted"),
        ("third", "counted"),
    ]


def test_a_stale_tab_overwrites_nothing_and_new_instructions_are_shown(begin, live, visit):
    page = begin()
    stale = visit(page.url)
    expect(box(stale)).to_be_focused()
    live.load_questions(3, instructions="Changed words")
    answer(page, "fresh", 1)
    expect(page.get_by_text("Changed words")).to_be_visible()
    answer(stale, "stale", 1)
    expect(stale.get_by_role("alert")).to_contain_text("already given another answer")
    assert stored(live) == [("fresh", "counted")]


def test_waiting_stopping_and_several_answers(begin, live, visit):
    page = begin(items=1, per_item=1, max_answers=3, exit_code="LEFT")
    waiting = visit(page.url + "b")
    expect(waiting.get_by_text("with other people")).to_be_visible()
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#code")).to_have_text("LEFT")

    expect(box(waiting)).to_be_focused()
    page.get_by_role("button", name="Go on working").click()
    page.get_by_role("button", name="Finish and get my code").click()
    expect(page.get_by_text("nothing left for you")).to_be_visible()
    for text, done in (("one", 0), ("two", 0), ("", 1)):
        answer(waiting, text, done)
    assert stored(live) == [("one", "two", "counted")]


def test_the_first_page_is_under_60_kb_and_all_from_this_server(begin, live):
    sizes = begin().evaluate(
        """performance.getEntries().filter((x) => "decodedBodySize" in x)
            .map((x) => [x.name, x.decodedBodySize])"""
    )
    assert all(url.startswith(live.url) for url, _ in sizes)
    assert 10_000 < sum(size for _, size in sizes) < 60_000


def test_a_double_click_acts_on_one_task(begin):
    page = begin(items=2)
    first = page.locator("#question").inner_text()
    page.evaluate("performance.now = () => 0")
    for _ in range(2):
        page.get_by_role("button", name="Skip").click()
        expect(page.locator("#question")).not_to_have_text(first)
    answer(page, "still here", 1)
