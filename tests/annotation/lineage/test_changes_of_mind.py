"""Every recipe, after random changes of mind, against a study built afresh from what is left."""

import copy
from contextlib import suppress
from random import Random

import pytest

from annotation.crowd import adjudication, exclusions
from annotation.lead_actions import withdraw_items
from annotation.lead_actions.advance_stage import advance, is_behind, preview_update
from annotation.lineage import snapshots
from annotation.lineage.orphans import trace_soon
from annotation.models import Item, Judgement
from annotation.simulation import simulate_study
from annotation.stages import lifecycle
from annotation.studyfile import recipes
from annotation.tasktypes.capabilities import Upstream
from manyvoices.errors import InputError
from manyvoices.progress import ProgressReporter
from manyvoices.text.embeddings import SPELLING
from manyvoices.text.strings import digest
from projects.models import Study
from tests.support.exports import rewrite

CHANGES = 9
# The types whose items have the same ids however often they are derived.
SAME_IDS = {"cluster", "closest", "review", "qa_write", "qa_answer", "qa_verify"}


class Lead:
    def __init__(self, study, random):
        self.study, self.random = study, random

    def pick(self, rows):
        rows = list(rows.order_by("pk"))
        return self.random.choice(rows) if rows else None

    def exclude(self):
        self.exclude_from(self.pick(self.study.stages.exclude(main_round__judgements=None)))

    def exclude_from(self, stage):
        if judgement := self.pick(stage.round.judgements.filter(status="counted")):
            exclusions.exclude_annotators([judgement.annotator], "Careless")

    def undo(self):
        if exclusion := self.pick(self.study.exclusions.filter(undone=None)):
            exclusions.undo(exclusion)

    def withdraw(self):
        stage = self.pick(self.study.stages.all())
        if item := self.pick(stage.items.filter(state="active")):
            withdraw_items.withdraw(item, "Unclear")

    def restore(self):
        if item := self.pick(Item.objects.filter(stage__study=self.study, state="withdrawn")):
            with suppress(InputError):  # Another item may have its id by now.
                withdraw_items.restore(item)

    def rename(self):
        """An option, a code or a pyramid's unit."""
        stage = self.study.stages.first()
        settings = copy.deepcopy(stage.protocol.settings)
        options = [x for each in settings.get("questions", []) for x in each.get("options", [])]
        if named := options or settings.get("codes"):
            self.random.choice(named)["label"] += " too"
            lifecycle.set_protocol(stage, stage.protocol.instructions, settings, "Clearer.")
        elif stage.type == "pyramid":
            built = self.pick(stage.round.judgements.filter(status="counted", item__state="active"))
            built.answer["units"][0]["label"] += "."
            adjudication.set_final_answer(built.item, built.answer, stage.protocol)

    def replace_outputs(self):
        """One system takes another's output for an item."""
        systems = list(self.study.stages.first().systems.order_by("pk"))
        if len(systems) > 1:
            one, other = self.random.sample(systems, 2)
            key = self.random.choice(sorted(other.outputs))
            one.outputs[key] = other.outputs[key]
            one.digest = digest(one.outputs)
            one.save()
            trace_soon(self.study)

    def advance_again(self):
        for stage in self.study.stages.exclude(source=None):
            try:
                said = preview_update(stage)
            except InputError:  # Its source has nothing left to draw on.
                assert is_behind(stage)
                assert not stage.item_count
                continue
            advance(stage, ProgressReporter(), use_model=False)
            counting = stage.round.judgements.filter(status="counted", item__state="active")
            assert (counting.count(), is_behind(stage)) == (said.kept, False)


def figures(run, key):
    results = run("report", key, "--json", "--resamples", 20).json["results"]
    return {(x["stage"], x["question"], x["measure"], x["subject"]): x["value"] for x in results}


def build_afresh(run, folder):
    """From the export, less every row that does not count and every snapshot of the past."""
    run("export", "study", "--data-only", "--all-columns", "--no-redact", "--out", folder)

    def keep(table, wanted):
        rewrite(folder, f"{table}.jsonl", lambda rows: rows.__setitem__(slice(None), wanted(rows)))

    gone = set()

    def standing(rows):
        gone.update((x["stage"], x["item"], x["item_version"]) for x in rows if x["withdrawn"])
        return [x for x in rows if not x["withdrawn"]]

    def counting(rows):
        rows = [x for x in rows if (x["stage"], x["item"], x["item_version"]) not in gone]
        return [x for x in rows if x["status"] != "excluded"]

    def without_snapshots(about):
        for stage in about["stages"]:
            stage["drawn_from"] = stage["drawn_from"] and "current"

    keep("items", standing), keep("judgements", counting), keep("exclusions", lambda rows: [])
    rewrite(folder, "study.json", without_snapshots)
    run("ingest", folder, "--study", "afresh")


def check_queues(study):
    """Nobody is offered, and nothing counts, that deriving afresh would not make."""
    for stage in study.stages.filter(type__in=SAME_IDS):
        source, derived = snapshots.read_stage(stage.source), []
        with suppress(InputError):
            derived = stage.task_type.derive_items(
                Upstream(source, [], lambda: SPELLING, ProgressReporter())
            )
        assert {x.key for x in stage.items.filter(state="active")} <= {x.key for x in derived}
    assert not Item.objects.exclude(state="active").filter(tasks__places__gt=0).exists()


@pytest.mark.slow
@pytest.mark.parametrize("recipe", recipes.names())
def test_results_are_those_of_what_is_left(db, run, settings, tmp_path, recipe):
    run("new", recipe, tmp_path / "study")
    file = tmp_path / "study" / "study.yaml"
    file.write_text(
        file.read_text("utf-8").replace(f"study: {recipe}\n", "study: study\n"), "utf-8"
    )
    run("load", file)
    simulate_study(study := Study.objects.get(), ProgressReporter())
    lead, collected = Lead(study, Random(recipe)), Judgement.objects.count()
    changes = [lead.exclude, lead.undo, lead.withdraw, lead.restore, lead.rename]
    changes += [lead.replace_outputs, lead.advance_again]
    for change in lead.random.sample([*changes, lead.exclude, lead.withdraw], CHANGES):
        change()
        check_queues(study)
    assert Judgement.objects.count() == collected

    # A stage that is behind says so. Once it has caught up, nothing of the past may be left.
    lead.advance_again()
    build_afresh(run, tmp_path / "left")
    assert figures(run, "study") == pytest.approx(figures(run, "afresh"))
