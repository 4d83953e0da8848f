"""A launch: people arrive, and answer at a steady pace while a lead looks on."""

import time

from benchmarks.speed import studies
from benchmarks.speed.people import at_work, spread

PACE, ITEMS, FILLED = 10, 10_000, 10
# As often as the lead's page asks.
LIVE = 4


def measure(setup: studies.Setup, people: int, arriving: float, working: float) -> str:
    """`working` is how many seconds the whole crowd works once everybody is in."""
    with studies.installation(setup) as site:
        path = studies.open_study(site, ITEMS, 2 * FILLED, FILLED)
        studies.serve(site)
        views, analyses = list[float](), set[str]()
        with studies.lead(site) as lead, at_work(site, path, people, arriving, PACE) as waits:
            while time.perf_counter() < waits.all_in + working:
                views.append(lead.get("/studies/study/").raise_for_status().elapsed.total_seconds())
                # With new answers, this starts another analysis as soon as one has ended.
                results = lead.get("/studies/study/results/").raise_for_status().text
                analyses.add(results.partition('data-job="')[2].partition('"')[0])
                time.sleep(LIVE)
        [(stored,)] = studies.select(site, "SELECT COUNT(*) FROM annotation_judgement")
    answers = len(waits.while_arriving + waits.with_all_in)
    return (
        f"{people:,} people, {answers:,} answers, {stored - ITEMS * FILLED:,} stored, "
        f"errors: {waits.errors or 0}\n  first tasks: {spread(waits.first_tasks)}\n"
        f"  answers while people arrive: {spread(waits.while_arriving)}\n"
        f"  with everybody in: {spread(waits.with_all_in)}\n"
        f"  {len(analyses - {''})} analyses, and the live page in {max(views):.2f} s at worst"
    )
