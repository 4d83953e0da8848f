"""Plans how files of votes join a `pairwise` stage, which is made with its outputs if need be."""

from collections.abc import Sequence
from typing import cast

from annotation.importers.annotators import name_of
from annotation.importers.form_stages import find_stage
from annotation.importers.plan import ChangedAnswers, ImportPlan, PlannedStage
from annotation.importers.updates import JudgementPlanner
from annotation.models import Lease, Stage
from annotation.stages.imported_answers import INSTRUCTIONS, made_by_import
from manyvoices.errors import InputError, listed, quoted, refuse
from manyvoices.importers.batch import ImportBatch, note_skipped, question_key
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.preferences.imported_votes import ImportedVote
from manyvoices.settings_schema import InvalidSettings, validated
from manyvoices.text.strings import counted, fold
from methods.preferences.importers.held_votes import MatchedVote
from methods.preferences.importers.outputs import OutputIndex
from methods.preferences.importers.pairs import PairChooser
from methods.preferences.tasks.pair_items import only_holds_votes
from methods.preferences.tasks.settings import PairwiseSettings


def plan_votes(
    batches: Sequence[ImportBatch],
    stage_key: str | None,
    criterion: str,
    plan: ImportPlan,
    feedback: ProgressReporter,
) -> None:
    """`criterion` is that of the votes whose file names none, and may be empty."""
    stage = find_stage(plan.study_key, stage_key, "pairwise", "votes on pairs")
    source = stage.source if stage else _unpaired_outputs(plan)
    # A table of outputs that a lead has filled must already have all that the votes are on.
    is_open_ended = source is None or not source.items.exists() or made_by_import(source)
    grow = is_open_ended and (source is None or source.type == "outputs")
    settings = PairwiseSettings.model_validate(stage.protocol.settings if stage else {})
    if made_by_import(stage):
        settings = _with_criteria(settings, stage is None, batches, criterion)

    if source:
        outputs = plan.existing_stage(source)
    else:
        outputs = plan.new_stage(plan.free_key("outputs"), "outputs")
        outputs.instructions = INSTRUCTIONS
    if stage:
        planned = plan.existing_stage(stage)
    else:
        planned = plan.new_stage(stage_key or plan.free_key("pairs"), "pairwise", outputs)
        planned.title, planned.instructions, planned.closes = "Votes on pairs", INSTRUCTIONS, True
    index = OutputIndex(source, settings, grow)
    chooser = PairChooser(stage, index.pool, [x.key for x in settings.criteria])
    planner = JudgementPlanner(plan, planned, feedback)
    for batch in batches:
        _plan_file(batch, criterion, index, chooser, planner)
    outputs.items, planned.items = index.new_items, chooser.new_items
    if not (stage or planned.judgements):
        raise InputError(f"{batches[0].name}: holds no votes by people.")
    if made_by_import(stage) and planned.has_changes:
        _extend_stage(planned, settings, planner)


def _unpaired_outputs(plan: ImportPlan) -> Stage | None:
    """A table of outputs that no stage draws on yet, if the study has exactly one."""
    found = list(Stage.objects.filter(study=plan.study, type="outputs", followers=None))
    return found[0] if len(found) == 1 else None


def _with_criteria(
    settings: PairwiseSettings, is_new: bool, batches: Sequence[ImportBatch], criterion: str
) -> PairwiseSettings:
    """Adds the criteria that the files name. A new stage keeps the default only if it is needed."""
    names = dict.fromkeys(
        name or criterion for batch in batches for vote in batch.judgements for name in vote.values
    )
    criteria = [] if is_new and "" not in names else settings.model_dump()["criteria"]
    known = {fold(x[part]) for x in criteria for part in ("key", "prompt")}
    for name in filter(None, names):
        if not known & (spellings := {fold(name), fold(question_key(name))}):
            criteria.append({"key": question_key(name), "prompt": name})
            known |= spellings
    try:
        return validated(PairwiseSettings, settings.model_dump() | {"criteria": criteria})
    except InvalidSettings as error:
        raise InputError(f"{batches[0].name}: its criteria do not make a stage: {error}") from None


def _criterion_key(name: str, settings: PairwiseSettings, file: str) -> str:
    keys = [x.key for x in settings.criteria]
    if not name and len(keys) == 1:
        return keys[0]
    for x in settings.criteria if name else ():
        if fold(name) == fold(x.prompt) or fold(question_key(name)) == fold(x.key):
            return x.key
    if name:
        raise InputError(f"{file}: the stage has no criterion {quoted(name)}, only {listed(keys)}.")
    raise InputError(
        f"{file}: the stage has the criteria {listed(keys)}. Say which one the votes are on in a "
        "column 'criterion', or give --criterion."
    )


def _plan_file(
    batch: ImportBatch,
    criterion: str,
    index: OutputIndex,
    chooser: PairChooser,
    planner: JudgementPlanner,
) -> None:
    feedback, settings = planner.feedback, index.pool.settings
    names = dict.fromkeys(name for vote in batch.judgements for name in vote.values)
    keys = {name: _criterion_key(name or criterion, settings, batch.name) for name in names}
    voters = planner.plan.annotators.of_batch(batch, feedback)
    votes, gone, problems = list[tuple[ImportedVote, MatchedVote]](), list[str](), dict[str, str]()
    for vote in cast(list[ImportedVote], batch.judgements):
        try:
            if not settings.ties and {"tie", "both_bad"} & {*vote.values.values()}:
                raise InputError("is a tie, and the stage offers none.")
            match = index.match(vote.battle)
        except InputError as error:
            # Each cause is told once, as one wrong name may be in thousands of rows.
            problems.setdefault(str(error), batch.problem(vote, error))
            continue
        if match is None:
            gone.append(vote.place)
            continue
        voter = voters[name_of(vote)].pseudonym if vote.annotator else None
        choices = {keys[name]: winner for name, winner in vote.values.items()}
        votes.append((vote, MatchedVote(match, voter, vote.by_model, choices, vote.time)))
    refuse(list(problems.values()))

    choice = planner.plan.changed_answers
    doubtful = chooser.place([matched for _, matched in votes], choice == ChangedAnswers.REPEAT)
    planner.plan.counts.changed += doubtful
    if doubtful and not choice:
        planner.plan.questions.append(
            f"{batch.name}: has no prompts or times, and {doubtful:,} of its votes equal earlier "
            "ones. If they are further votes, call it a second sitting, and all will count. With "
            "any other choice, those are taken for copies."
        )
    answers, unpaired, apart = [], [], 0
    for vote, matched in votes:
        if (pair := matched.pair) is None:
            unpaired.append(vote.place)
        elif pair.key in chooser.set_aside:
            gone.append(vote.place)
        else:
            vote.item = pair.key
            answers.append((vote, dict(matched.answer_on(pair))))
            apart += only_holds_votes(pair) and not vote.by_model
    note_skipped(feedback, batch.name, "votes on what was withdrawn or replaced", gone)
    note_skipped(feedback, batch.name, "a model's votes on pairs that no person judged", unpaired)
    if apart and not index.grow:
        feedback.note(
            f"{batch.name}: has {counted(apart, 'vote')} on none of the pairs that the stage asks, "
            "or that does not say which samples were compared or answer every criterion. Such a "
            "vote counts in the ranking, but fills no place."
        )
    planner.add(batch, answers)


def _extend_stage(
    planned: PlannedStage, settings: PairwiseSettings, planner: JudgementPlanner
) -> None:
    planned.settings, stage = settings.model_dump(mode="json"), planned.existing
    is_unused = stage and not Lease.objects.filter(round__stage=stage).exists()
    if not stage or (stage.state == Stage.State.CLOSED and is_unused):
        planned.per_item = planner.history.fewest_per_item()
