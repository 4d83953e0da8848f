"""The steps before the work: rules, consent, warning, questionnaire, practice and the test.

They run inside a turn, under the enrolment's lock, and only until the enrolment is cleared.
"""

from annotation.assignment import sql
from annotation.assignment.sql import EnrolmentState, HeldLease, WorkContext
from annotation.assignment.states import Step, Turn
from annotation.crowd import pool
from annotation.design import known_items
from annotation.design.questionnaire import PREFER_NOT_TO_SAY, QuestionnaireQuestion, screened_out
from annotation.design.terms import TermsOptions
from annotation.models import Enrolment, Lease, Task
from annotation.tasktypes.base import InvalidAnswer
from manyvoices.errors import InputError, quoted
from manyvoices.records import JSON
from manyvoices.text.strings import digest

Barred = Enrolment.Barred
TRIES = 2


def next_step(
    desk: WorkContext, standing: EnrolmentState, held: HeldLease | None, second_try: bool
) -> Turn | None:
    """With no step to show, the enrolment has been either cleared or barred."""
    own = _enrolment(desk)
    found = (
        _due_step(desk, standing, own, held, second_try) if own.annotator.kind == "person" else ""
    )
    if isinstance(found, Turn):
        if standing.barred:
            sql.update_enrolment(desk, standing, barred="")
        return found
    if held:
        sql.end_lease(held, Lease.State.EXPIRED)
    sql.update_enrolment(desk, standing, barred=found, cleared=not found)
    return None


def answer_step(desk: WorkContext, standing: EnrolmentState, body: JSON) -> None:
    """An answer to anything but the step that is due, such as one sent twice, changes nothing."""
    own = _enrolment(desk)
    step = None if standing.halted or standing.barred else _due_form(own, standing)
    if step is None or step.state not in body:
        return
    version = step.details.get("version")
    if step.state == "questionnaire":
        _save_questionnaire(own, body[step.state])
    elif not isinstance(agreed := body[step.state], bool):
        raise InvalidAnswer(f"{step.state} must be true or false.")
    elif step.state == "warning":
        warned = digest(own.stage.terms.warning)
        sql.update_enrolment(
            desk, standing, **{"warned": warned} if agreed else {"barred": "declined"}
        )
    elif body.get("version", version) == version:
        own.consents.create(terms=own.stage.all_terms.latest("version"), given=agreed)
        if not agreed:
            sql.update_enrolment(desk, standing, barred=Barred.NO_CONSENT.value)


def feedback(
    desk: WorkContext, standing: EnrolmentState, hold: HeldLease, passed: bool | None
) -> Turn:
    assert hold.expected is not None
    gold, task_type = hold.expected["gold"], hold.task_type
    right = task_type.practice_feedback(hold.item, gold) or known_items.read_out(
        gold, task_type.variables()
    )
    tasks, seen = _known_tasks(desk, "practice"), _results(desk, "practice", 0)
    details = {"right": passed is not False, "expected": right, "text": hold.expected["feedback"]}
    return Turn("feedback", standing, details=details | _progress("practice", tasks, seen))


def unanswered(own: Enrolment) -> list[QuestionnaireQuestion]:
    return [x for x in own.stage.terms.questionnaire if x.key not in own.told]


def _enrolment(desk: WorkContext) -> Enrolment:
    related = ("stage__current_terms", "stage__current_protocol", "annotator")
    return Enrolment.objects.select_related(*related).get(pk=desk.enrolment)


def _due_step(
    desk: WorkContext,
    standing: EnrolmentState,
    own: Enrolment,
    held: HeldLease | None,
    second_try: bool,
) -> Turn | str:
    """The step that is due, or else why the person is barred, if they are."""
    terms = own.stage.terms
    if not (own.readmitted or pool.meets_rules(own.stage, own.annotator)):
        return Barred.INELIGIBLE.value
    if step := _due_form(own, standing):
        return step
    if not own.readmitted and screened_out(terms.questionnaire, own.told):
        return Barred.SCREENED_OUT.value
    if own.qualified or own.readmitted or not sql.has_practice_or_test(desk):
        return ""
    if terms.grants in pool.qualifications(own.annotator):
        return ""
    return _practice_or_test(desk, standing, own, held, second_try)


def form_steps(
    terms: TermsOptions, version: int, questions: list[QuestionnaireQuestion]
) -> dict[Step, JSON]:
    """What each step that the terms have shows, in their order."""
    steps: dict[Step, JSON] = {}
    if terms.agreed_to:
        steps["consent"] = {
            "text": terms.consent,
            "version": version,
            "counts_typing": terms.count_typing,
        }
    if terms.warning.strip():
        steps["warning"] = {"text": terms.warning}
    if questions:
        steps["questionnaire"] = {"questions": [x.shown() for x in questions]}
    return steps


def _due_form(own: Enrolment, standing: EnrolmentState) -> Turn | None:
    terms, version = own.stage.terms, own.stage.consent_version
    for state, details in form_steps(terms, version, unanswered(own)).items():
        if state == "consent" and own.consents.filter(given=True, terms__consent_version=version):
            continue
        if state != "warning" or own.warned != digest(terms.warning):
            return Turn(state, standing, details=details)
    return None


def accept_answers(questions: list[QuestionnaireQuestion], sent: object) -> JSON:
    """Raises InvalidAnswer. Each error starts with its question's key."""
    if not isinstance(sent, dict):
        raise InvalidAnswer(f"{quoted(sent)} is not an object of answers by their questions' keys.")
    told, errors = {}, {}
    for question in questions:
        try:
            if question.key not in sent:
                raise InputError("This needs an answer.")
            value = sent[question.key]
            told[question.key] = None if value is None else question.accept(value)
        except InputError as error:
            errors[question.key] = error
    if errors:
        raise InvalidAnswer(by_question=errors)
    return told


def _save_questionnaire(own: Enrolment, sent: object) -> None:
    told = accept_answers(questions := unanswered(own), sent)
    own.told |= told
    own.save(update_fields=["told"])
    own.annotator.attributes |= {
        x.key: PREFER_NOT_TO_SAY if told[x.key] is None else x.attribute(told[x.key])
        for x in questions
    }
    own.annotator.save(update_fields=["attributes"])


def _practice_or_test(
    desk: WorkContext,
    standing: EnrolmentState,
    own: Enrolment,
    held: HeldLease | None,
    second_try: bool,
) -> Turn | str:
    """Practice, for those who have not begun, and then the test."""

    def task(
        use: str, tasks: dict[int, int], seen: dict[int, bool | None], tries: int
    ) -> Turn | None:
        for number in (x for x in tasks if x not in seen):
            hold = held
            if not (hold and hold.task == number):
                if hold:  # Its item has been retired, or another now comes before it.
                    sql.end_lease(hold, Lease.State.EXPIRED)
                hold = sql.lease_task(desk, number, tasks[number], desk.check_round, use, tries)
            return Turn("task", standing, hold, details=_progress(use, tasks, seen))
        return None

    practice = {} if standing.answered else _known_tasks(desk, "practice")
    if turn := task("practice", practice, _results(desk, "practice", 0), 0):
        return turn
    if not (tasks := _known_tasks(desk, "test")):
        return ""
    for tries in range(TRIES):
        seen = _results(desk, "test", tries)
        if turn := task("test", tasks, seen, tries):
            return turn
        right = sum(seen[x] is not False for x in tasks)
        if right >= own.stage.terms.pass_mark * len(tasks) - 1e-9:
            sql.update_enrolment(desk, standing, qualified=True)
            pool.grant_qualification(own.annotator, own.stage.terms.grants)
            return ""
        begun = second_try or own.leases.filter(use="test", repeat=tries + 1)
        if tries + 1 < TRIES and not begun:
            return Turn("retry", standing, details={"right": right, "of": len(tasks)})
    return Barred.FAILED_TEST.value


def _known_tasks(desk: WorkContext, use: str) -> dict[int, int]:
    """Each task's item, in the order of their table."""
    tasks = Task.objects.filter(round=desk.check_round, item__state="known", item__use=use)
    return dict(tasks.order_by("item").values_list("pk", "item"))


def _results(desk: WorkContext, use: str, tries: int) -> dict[int, bool | None]:
    leases = Lease.objects.filter(enrolment=desk.enrolment, use=use, repeat=tries)
    ended = leases.filter(state__in=(Lease.State.ANSWERED, Lease.State.SKIPPED))
    return dict(ended.values_list("task", "passed"))


def _progress(use: str, tasks: dict[int, int], seen: dict[int, bool | None]) -> JSON:
    return {"phase": use, "progress": {"answered": len(tasks.keys() & seen), "most": len(tasks)}}
