"""Sentences on who took part in a stage, and on what terms.

Terms are stated as facts only for people who worked on this installation. For imported judgements
the draft leaves a gap for the authors.
"""

from datetime import date
from decimal import Decimal

from analysis.paper.exported_stage import ExportedStage
from analysis.paper.prose.wording import gap, paragraph, persons, series, was
from annotation.design.platforms import PLATFORMS
from annotation.payments.money import money
from manyvoices.records import JSON
from manyvoices.text.strings import counted, duration

_ROUTES = {key: f"from {x.name}" for key, x in PLATFORMS.items()} | {
    "own": "through an open link",
    "personal": "by personal invitation",
    "other": "from a recruiting platform",
}
_KNOWN = {"attention": "attention check", "gold": "gold item"}


def origin(stage: ExportedStage) -> str:
    if not stage.has_imports:
        return ""
    if stage.facts["rebuilt"]:
        return "This record was rebuilt from an export, and does not say how its annotators came."
    count = stage.facts["imported"]
    some = "The judgements were" if count == stage.facts["judgements"] else ""
    some = some or f"Of the judgements, {count:,} {was(count)}"
    return f"{some} collected elsewhere and imported."


def unknown(stage: ExportedStage, what: str) -> str:
    """A gap for the authors if the stage has imported judgements, of which this is not known."""
    if not stage.has_imports:
        return ""
    return gap(f"{what}, for the imported judgements" if stage.worked_here else what)


def recruitment(stage: ExportedStage) -> str:
    if not stage.worked_here:
        return ""
    people, ways = stage.facts["people"], stage.facts["ways"]
    how = series(
        (f"{x['arrived']:,} " if len(ways) > 1 else "") + _ROUTES[way] for way, x in ways.items()
    )
    days = (date.fromisoformat(stage.facts[x]) for x in ("first", "last"))
    first, last = (f"{x.day} {x:%B %Y}" for x in days)
    when = f"on {first}" if first == last else f"between {first} and {last}"
    if limit := stage.about["per_annotator"]:
        when += f", each on at most {counted(limit, 'task')}"
    whole = "Pilots included" if any(x["judgements"] for x in stage.facts["pilots"]) else "In all"
    how = f"({how})" if len(ways) > 1 else how
    return paragraph(
        f"{whole}, {persons(people['arrived'])} arrived {how}, of whom {people['answered']:,} "
        f"answered at least one task and {people['completed']:,} completed the work.",
        f"They worked {when}.",
        gap("who these people were, and any filters by which they were chosen"),
    )


def pay(stage: ExportedStage) -> str:
    if not stage.worked_here:
        return ""
    paid, seconds = stage.facts["pay"], stage.facts["person_seconds"]
    bonuses = series(
        f"{money(Decimal(x['amount']), x['currency'])} to {persons(x['people'])}"
        for x in paid["bonuses"]
    )

    def amount(name: str) -> str:
        return money(Decimal(paid[name]), paid["currency"])

    if len(earned := paid.get("earned", [])) > 1:
        reward = (
            f"The reward for completing changed during the study: {series(map(_earned, earned))}."
        )
    elif paid["reward"] is None:
        reward = gap("whether and how much annotators were paid")
    elif not Decimal(paid["reward"]):
        reward = "The work was offered as unpaid."
    else:
        time = "the median time" if seconds else "the time that we had estimated"
        rate = f", or {amount('hourly')} an hour at {time}" if paid["hourly"] else ""
        reward = f"The reward for completing was {amount('reward')}{rate}."
    raised = paid["hourly_with_bonuses"] not in (None, paid["hourly"])
    rate = (
        f", which brought the median to {amount('hourly_with_bonuses')} an hour" if raised else ""
    )
    return paragraph(
        reward,
        bonuses and f"We paid bonuses totalling {bonuses}{rate}.",
        gap("bonuses that were granted and are not recorded as paid")
        if paid["bonuses_unpaid"]
        else "",
    )


def _earned(offer: JSON) -> str:
    who = persons(offer["people"])
    if offer["reward"] is None:
        return f"{who} worked before one was set"
    if not (reward := Decimal(offer["reward"])):
        return f"{who} worked unpaid"
    rate = offer["hourly"] and money(Decimal(offer["hourly"]), offer["currency"])
    at_median = f" ({rate} an hour at the median time)" if rate else ""
    return f"{who} earned {money(reward, offer['currency'])}{at_median}"


def time(stage: ExportedStage) -> str:
    spans = {"a task": "task_seconds", "a person who completed": "person_seconds"}
    known = {what: stage.facts[x] for what, x in spans.items() if stage.facts[x] is not None}
    times = series(f"{_duration_text(seconds)} for {what}" for what, seconds in known.items())
    return times and f"The median time was {times}."


def _duration_text(seconds: float) -> str:
    """Exact enough for a reader to check the hourly rate."""
    return duration(seconds) if seconds < 90 else counted(round(seconds / 60, 1), "minute")


def consent(stage: ExportedStage) -> str:
    if not stage.worked_here:
        return ""
    people, versions = stage.facts["people"], stage.facts["consents"]
    answers = series(
        f"{x['given']:,} agreed and {x['refused'] or 'none'} refused"
        + (f" (version {x['version']})" if len(versions) > 1 else "")
        for x in versions
    )
    unasked, withdrew = people["answered_unconsented"], people["withdrew"]
    lacking = f"No consent is recorded for {persons(unasked)} who answered."
    return paragraph(
        answers and f"People were shown a consent text before the work: {answers}.",
        f"{lacking} {gap('whether and how they gave consent')}" if unasked else "",
        "The text said that typed and pasted characters would be counted."
        if any(terms.agreed_to and terms.count_typing for terms in stage.all_terms)
        else "",
        f"A content warning was shown, at which {people['declined'] or 'nobody'} left."
        if any(terms.warning.strip() for terms in stage.all_terms)
        else "",
        f"Later, {persons(withdrew)} withdrew from the study." if withdrew else "",
    )


def _authors(stage: ExportedStage) -> str:
    """What held of `not_authors`, or "" if all authors were kept out for certain."""
    if not (facts := stage.facts.get("authors")):
        return ""
    unknown, own = facts["without_id"], facts["own_work"]
    if not (unknown or own or facts["several_platforms"]):
        own_items = "Writers could take part, but nobody judged their own answers."
        return own_items if facts["admitted"] else ""
    return paragraph(
        "The stage was set to keep people from judging their own answers.",
        f"Of the writers, {persons(unknown)} had no id, and could be recognised only in the "
        "browser that they wrote in."
        if unknown
        else "",
        "Ids came from several sources, and somebody with two could be recognised only by "
        "their browser."
        if facts["several_platforms"]
        else "",
        f"Even so, {counted(own, 'judgement')} came from a writer of the item judged."
        if own
        else "",
    )


def screening(stage: ExportedStage) -> str:
    if not stage.worked_here:
        return ""
    people, terms, caveat = stage.facts["people"], stage.terms, _authors(stage)
    rules = series(
        [
            "to hold a qualification" if terms.needs else "",
            "to have taken part in an earlier study" if terms.took_part_in else "",
            "not to have taken part in certain other studies" if terms.not_in else "",
            "not to have written the answers being judged"
            if terms.not_authors and not caveat
            else "",
        ]
    )
    out = {x: persons(n) if n else "nobody" for x, n in people.items()}
    screens = any(x.screens for each in stage.all_terms for x in each.questionnaire)
    return paragraph(
        f"People had {rules}." if rules else "",
        caveat,
        f"Rules on who may take part kept out {out['ineligible']}."
        if rules or people["ineligible"]
        else "",
        f"A screening questionnaire turned away {out['screened_out']}." if screens else "",
        f"We readmitted {out['readmitted']} who had been barred." if people["readmitted"] else "",
    )


def training(stage: ExportedStage) -> str:
    known = {use: x["items"] for use, x in stage.facts["known"].items() if x["answers"]}
    practice, test, people = known.get("practice"), known.get("test"), stage.facts["people"]
    sentences = []
    if practice:
        sentences.append(f"Newcomers practised on {counted(practice, 'item')} with feedback.")
    if test:
        failed = f", and {people['failed_test'] or 'nobody'} failed" if stage.worked_here else ""
        sentences.append(
            f"A test of {counted(test, 'item')} had a pass mark of {stage.terms.pass_mark:.0%} and "
            f"allowed two tries{failed}."
        )
    return paragraph(*sentences)


def checks(stage: ExportedStage) -> str:
    facts, limit = stage.facts, stage.terms.stop_after_failed
    known = {use: x for use, x in facts["known"].items() if use in _KNOWN and x["answers"]}
    mixed = series(
        counted(x["items"], _KNOWN[use])
        + ("" if x["passed"] is None else f" ({x['passed']:,} of {x['answers']:,} answers right)")
        for use, x in known.items()
    )
    sentences = [mixed and f"Mixed in with the tasks were checks, drawn from {mixed}."]
    stopped = facts["people"]["failed_checks"] if stage.worked_here else 0
    if stopped or (limit and stage.worked_here and "attention" in known):
        # People may have been stopped under a limit that has since been removed.
        failing = counted(limit, "attention check") if limit else "attention checks"
        sentences.append(
            f"Failing {failing} ended a person's work, which happened to "
            f"{persons(stopped) if stopped else 'nobody'}."
        )
        sentences.append("Their answers count unless they were excluded." if stopped else "")
    if count := facts["repeats"]:
        again = f"Another {counted(count, 'judgement')}"
        sentences.append(f"{again} repeated an item that the same annotator had judged before.")
    return paragraph(*sentences)
