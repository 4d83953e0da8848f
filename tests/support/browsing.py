"""What browser tests share."""

from axe_playwright_python.sync_playwright import Axe


def check(page):
    """No accessibility violation in either scheme, and nothing wider than the screen."""
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        found = Axe().run(page).response["violations"]
        assert [(x["id"], x["nodes"][0]["html"]) for x in found] == [], page.url
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def press(page, name):
    page.get_by_role("button", name=name).click()


def sign_up(site, visit, **options):
    """Starts the server, and makes the first account."""
    site.serve()
    lead = visit(site.printed_link(), **options)
    lead.get_by_label("Email").fill("lead@lab.example")
    lead.get_by_label("Password").fill("a long password")
    press(lead, "Make the account")
    return lead
