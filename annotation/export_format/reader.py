"""An export's tables as the records that results are computed from. Imports no Django.

The rules are those of `annotation.lineage.snapshots.read_stage`, and a test holds the two equal.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from operator import itemgetter
from typing import Any

from annotation.export_format.archive import read_rows
from annotation.export_format.schema import STUDY
from annotation.lineage.origins import without_orphans
from annotation.stages.final_labels import gold_with
from annotation.tasktypes import TASK_TYPES
from annotation.tasktypes.base import TaskType
from annotation.tasktypes.capabilities import Assisted
from annotation.tasktypes.tabular import TabularTask
from manyvoices.errors import InputError
from manyvoices.files.bundles import MAX_UNPACKED, Bundle
from manyvoices.records import (
    JSON,
    Assistance,
    ItemRecord,
    JudgementRecord,
    StageRecord,
    StudyStage,
)

BY_STAGE = ("items", "judgements", "final_answers", "protocols", "outputs")


@contextmanager
def as_input_error(place: str) -> Iterator[None]:
    """An export that was edited can fail in any way once its contents are used."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:200]
        raise InputError(f"{place}: does not fit the rest of the export ({cause}).") from None


class ExportReader:
    def __init__(self, files: Bundle) -> None:
        self.files = files
        with as_input_error(STUDY):
            self.study: JSON = self._document(STUDY)
            self.stages: dict[str, JSON] = {x["key"]: x for x in self.study["stages"]}
        self.annotators = list(read_rows(files, "annotators"))
        self.exclusions = list(read_rows(files, "exclusions"))
        self._rows: dict[tuple[str, str], list[JSON]] = defaultdict(list)
        for table in BY_STAGE:
            for row in read_rows(files, table):
                self._rows[table, row["stage"]].append(row)
        for key in self.stages:
            self._rows["judgements", key].sort(key=itemgetter("number"))
        self.attributes: Mapping[str, JSON] = {
            x["annotator"]: x["attributes"] for x in self.annotators if x["attributes"]
        }

    def rows(self, table: str, stage: str) -> list[JSON]:
        """Judgements are in the order in which they came."""
        return self._rows[table, stage]

    def kinds(self, stage: str) -> list[TaskType[Any, Any]]:
        """The task type under each version."""
        with as_input_error(f"protocols.jsonl, stage {stage!r}"):
            kind = TASK_TYPES[self.stages[stage]["type"]]
            return [kind(x["settings"]) for x in self.rows("protocols", stage)]

    def item(self, row: JSON) -> ItemRecord:
        media = {name: path.rpartition("/")[2] for name, path in row["media"].items()}
        if issubclass(TASK_TYPES[self.stages[row["stage"]]["type"]], TabularTask):
            return ItemRecord(row["item"], row["fields"], {}, media)
        fields = {k: v for k, v in row["fields"].items() if k not in row["private"]}
        return ItemRecord(row["item"], fields, {k: row["fields"][k] for k in row["private"]}, media)

    def systems(self, stage: str) -> dict[str, JSON]:
        while source := self.stages[stage]["from"]:
            stage = source
        found: dict[str, JSON] = defaultdict(dict)
        for row in self.rows("outputs", stage):
            found[row["system"]][row["item"]] = row["output"]
        return dict(sorted(found.items()))

    def parts(self, with_excluded: bool = False) -> list[StudyStage]:
        """The stages as results may use them."""
        stored = self.stored_parts(with_excluded)
        with as_input_error("the later stages' items"):
            return without_orphans(stored)

    def stored_parts(self, with_excluded: bool = False) -> list[StudyStage]:
        records, found = dict[str, StageRecord](), []
        for key, stage in self.stages.items():
            with as_input_error(f"the stage {key!r}"):
                if stage["from"] and stage["from"] not in records:
                    raise ValueError("it draws on no earlier stage")
                records[key] = self._record(stage, with_excluded)
                found.append(
                    StudyStage(stage["title"], records[key], stage["from"], self.drawn(key))
                )
        return found

    def drawn(self, key: str) -> StageRecord | None:
        stage = self.stages[key]
        if stage["drawn_from"] == "current":
            return self._record(self.stages[stage["from"]], False)
        if stage["drawn_from"]:
            return StageRecord.from_json(self._document(f"snapshots/{key}.json"))
        return None

    @property
    def has_excluded(self) -> bool:
        return any(x["judgements"] and x["scope"] != "withdrawal" for x in self.exclusions)

    def _document(self, name: str) -> JSON:
        return dict(json.loads(self.files.read(name, MAX_UNPACKED).content))

    def _record(self, stage: JSON, with_excluded: bool) -> StageRecord:
        key, kinds = stage["key"], self.kinds(stage["key"])
        active = [x for x in self.rows("items", key) if x["state"] == "active"]
        if with_excluded:  # One item for each id: the active one, or else the latest orphan.
            orphans = [x for x in self.rows("items", key) if x["state"] == "orphaned"]
            chosen = {x["item"]: x for x in orphans + active}
            active = [x for x in self.rows("items", key) if chosen.get(x["item"]) is x]
        items = {x["item"]: self.item(x) for x in active}
        live = {(x["item"], x["item_version"]) for x in active}
        rows = [
            x
            for x in self.rows("judgements", key)
            if x["round"] in ("main", "model") and (x["item"], x["item_version"]) in live
        ]
        counting = [
            x
            for x in rows
            if x["status"] == "counted"
            or (x["status"] == "check" and not x["outdated"])
            # An orphan's judgements are exported as excluded, with no exclusion of their own.
            or (with_excluded and x["status"] == "excluded")
        ]
        firsts = {(x["item"], x["annotator"]) for x in counting if not x["repeat"]}
        out = {x["annotator"] for x in self.annotators if x["excluded"]}
        recoded = (x for x in rows if x["status"] == "superseded" and x["outdated"])
        rulings = self.rows("final_answers", key)
        ruled = [(kinds[x["protocol"] - 1], items[x["item"]], x["answer"]) for x in rulings]
        return StageRecord(
            key,
            stage["type"],
            list(items.values()),
            [_judgement(x) for x in counting if (x["item"], x["annotator"]) in firsts],
            self.systems(key),
            [x["settings"] for x in self.rows("protocols", key)],
            self.attributes,
            gold_with(stage["gold"], ruled, kinds[-1]),
            {
                x["item"]: x["answer"]
                for x in rulings
                if kinds[-1].passes_on_final_answers and x["answer"]
            },
            _assistance(stage, active, rulings if isinstance(kinds[-1], Assisted) else []),
            [_judgement(x) for x in recoded if not x["repeat"] and x["annotator"] not in out],
        )


def _judgement(row: JSON) -> JudgementRecord:
    about = (row["item"], row["answer"], row["annotator"], row["annotator_kind"])
    time = datetime.fromisoformat(row["created"]).timestamp()
    return JudgementRecord(
        *about, row["protocol"], row["repeat"], time, row["assisted"], row["seconds"]
    )


def _assistance(stage: JSON, items: list[JSON], rulings: list[JSON]) -> Assistance:
    met = {key for run in stage["runs"] for key in (run["review"] or {}).get("verdicts") or ()}
    names = ("name", "model", "scope", "protocol", "done", "unasked")
    return Assistance(
        [x["item"] for x in items if x["pick"] == "sealed"],
        [x["item"] for x in items if x["item"] in met],
        [
            {name: run[name] for name in names}
            | {"for_prevalence": run.get("for_prevalence", False)}
            for run in stage["runs"]
        ],
        {x["item"]: x["answer"] | {"protocol": x["protocol"]} for x in rulings},
    )
