"""A turn as the annotator's browser gets it."""

from dataclasses import replace

from django.template.loader import render_to_string

from annotation.assignment.sql import HeldLease, WorkContext
from annotation.assignment.states import Turn
from annotation.crowd import visits
from annotation.crowd.links import code_and_return_url
from annotation.design import check_schedule
from annotation.design.terms import TYPING_NOTICE
from annotation.languages import Language
from annotation.models import Judgement, Protocol, Stage
from annotation.tasktypes import TASK_TYPES
from annotation.tasktypes.markdown import to_html
from manyvoices.records import JSON
from projects.models import Study


def language_of(study: Study) -> Language:
    return Language(study.language, study.phrases)


def work_language(desk: WorkContext) -> Language:
    return language_of(Study.objects.get(stages=desk.stage))


def instructions_html(stage: Stage, text: Protocol | str) -> str:
    """A type's own instructions are translated. The lead's stay as written."""
    text = text.instructions if isinstance(text, Protocol) else text
    usual = TASK_TYPES[stage.type].instructions
    return to_html(language_of(stage.study)(usual) if text.strip() in (usual, "") else text)


def step_reply(state: str, details: JSON, language: Language) -> JSON:
    """Its facts for a program, and the same as a form for the page."""
    context = details | {"language": language, "prose": to_html(details.get("text", ""))}
    context["typing_notice"] = TYPING_NOTICE
    return {
        "state": state,
        **details,
        "html": render_to_string(f"work/steps/{state}.html", context),
    }


def reply(desk: WorkContext, turn: Turn, media_url: str) -> JSON:
    # Checks and repeats count as tasks, or a bar that stood still would give them away.
    standing, tasks = turn.standing, desk.item_count
    if desk.per_annotator:
        tasks = min(tasks, standing.earlier_answers + desk.per_annotator)
    answered, most = (
        standing.answered + standing.extras,
        tasks + check_schedule.planned_checks(desk.mix, desk.seed, tasks),
    )
    sent: JSON = {
        "state": turn.state,
        "progress": {
            "answered": answered,
            "most": max(most, answered + bool(turn.hold and turn.state == "task")),
        },
    }
    if turn.hold:
        hold = _without_others_work(desk, turn.hold)
        shown = hold.task_type.show(hold.item.visible(media_url), hold.layout)
        sent |= {"lease": hold.lease, "shown": shown, "protocol": hold.protocol}
        if hold.task_type.keeps_drafts and turn.state == "task":
            sent |= {"draft": hold.draft, "renew_seconds": min(desk.lease_minutes * 15, 30)}
        # A task that was held when the terms changed comes before the new consent text.
        counts = desk.mix["typing"] and (standing.cleared or "phase" in turn.details)
        return sent | turn.details | ({"counts_typing": True} if counts else {})
    if (outcome := turn.outcome) is None:
        return sent | step_reply(turn.state, turn.details, work_language(desk))

    code, url = code_and_return_url(desk.visit or 0, outcome)
    sent |= {"code": code, "completed": outcome == "done", "outcome": outcome}
    return sent | {name: x for name, x in (("reason", turn.reason), ("return_url", url)) if x}


def _without_others_work(desk: WorkContext, hold: HeldLease) -> HeldLease:
    """A draft, or an earlier answer that is to be recoded, goes only to a browser that owns it."""
    if hold.draft is not None and not visits.owns(desk.annotator, desk.visit, hold.visit):
        hold = replace(hold, draft=None)
    if "earlier" in hold.layout:
        answers = Judgement.objects.filter(annotator=desk.annotator, item=hold.item_id)
        authors = set(answers.values_list("lease__visit", flat=True)) - {None}
        if not authors <= visits.proven_ids(desk.annotator, desk.visit):
            hold = replace(hold, layout={})
    return hold
