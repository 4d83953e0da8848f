"""Writes an export's tables, `study.json`, snapshots and media, from the database."""

import json
import shutil
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from analysis.exports import study_json
from analysis.exports.columns import ColumnFilter
from analysis.exports.masking import Redactor
from analysis.exports.options import ExportOptions
from analysis.exports.people import ExportedAnnotators
from analysis.exports.sinks import open_sinks
from analysis.exports.stage_rows import ExportContext, StageWriter, iso_time
from analysis.exports.stage_totals import stage_facts
from analysis.exports.study_splits import study_splitter
from analysis.exports.writer_process import subprocess_sinks
from analysis.stored_results.requested_results import metrics_for_export
from annotation.export_format.metrics import METRICS_FILE
from annotation.export_format.schema import FEWEST_HOLDERS, FORMAT, STUDY
from annotation.models import Exclusion, Judgement, Stage
from manyvoices.errors import listed
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON, StageRecord
from projects.models import Study
from projects.storage.study_files import open_media

# From this many judgements, a second process repays its start.
LARGE = 50_000


@dataclass(frozen=True)
class WrittenTables:
    # By pseudonym, with rare values pooled, whether or not they were written.
    attributes: dict[str, JSON]
    # Whether anything was held back that results may rest on, apart from attributes.
    incomplete: bool
    # The private columns that were not written.
    left_out: list[str]


def write_tables(
    study: Study,
    folder: Path,
    options: ExportOptions,
    people: ExportedAnnotators,
    mask: Redactor,
    feedback: ProgressReporter,
) -> WrittenTables:
    """Call it within `read_transaction()`, so that all is as of one moment."""
    stages = _sources_first(list(study.stages.select_related("source")))
    unnamed = study_json.team_anonymiser(study, options.anonymous)
    exclusions = list(study.exclusions.order_by("pk"))
    reasons: dict[int | None, tuple[int | None, str]] = {None: (None, "")} | {
        x.pk: (n, mask.value(unnamed(people.reason(x)), ("exclusions", "", str(n))))
        for n, x in enumerate(exclusions, 1)
    }
    columns = {x.key: ColumnFilter(x, options) for x in stages}
    large = Judgement.objects.filter(round__stage__study=study)[LARGE:].exists()
    with (subprocess_sinks if large else open_sinks)(folder) as sinks:
        shared = ExportContext(
            *(sinks, people, mask, study_splitter(study, options, feedback), options.withhold_test),
            *(study.simulated, reasons, feedback, unnamed, columns),
        )
        described = [_write_stage(stage, folder, shared) for stage in stages]
        if not options.data_only:
            described = [
                x | {"facts": unnamed(stage_facts(y))}
                for x, y in zip(described, stages, strict=True)
            ]
        attributes = _write_people(shared, exclusions, options.attributes)

    withheld = {key for own in shared.withheld.values() for key in own}
    if any((metrics := metrics_for_export(study, withheld)).values()):
        write_json(folder / METRICS_FILE, mask.value(metrics, None))
    if shared.revealing and options.redact:
        feedback.note(
            f"Items' ids are never masked, and these hold an id, name or code that the study "
            f"knows: {listed(shared.revealing)}."
        )
    about = unnamed(study_json.describe_study(study, options.anonymous))
    prose = ("title", "description", "ethics", "phrases")
    about |= {name: mask.value(about[name], ("study", "", "")) for name in prose}
    about |= {"format": FORMAT, "as_of": shared.latest or iso_time(study.created)}
    about |= {"options": options.model_dump(), "masked": mask.changed}
    about["masked_texts"] = mask.totals()
    about |= {"rows": {table: sink.count for table, sink in sinks.items()}, "stages": described}
    write_json(folder / STUDY, about)
    _copy_media(study, folder / "media", shared.media, feedback)
    left_out = sorted({name for own in columns.values() for name in own.left_out})
    return WrittenTables(attributes, mask.changed or any(shared.withheld.values()), left_out)


def _write_stage(stage: Stage, folder: Path, shared: ExportContext) -> JSON:
    """Returns its part of `study.json`."""
    StageWriter(stage, shared).run()
    mask, sinks, unnamed = shared.mask.value, shared.sinks, shared.unnamed
    rename = shared.people.ids.rename
    for x in stage.protocols.order_by("version"):
        texts = mask(
            unnamed([x.instructions, x.settings, rename(x.reason)]), ("protocols", stage.key, "")
        )
        sinks["protocols"].write(
            [(stage.key, x.version, *texts, iso_time(x.created), shared.simulated)]
        )
    for name, outputs in stage.systems.order_by("name").values_list("name", "outputs").iterator(1):
        said = sorted(outputs.items())
        sinks["outputs"].write(
            [(stage.key, name, k, mask(v, ("outputs", stage.key, k))) for k, v in said]
        )
    own: JSON = unnamed(study_json.describe_stage(stage, shared.withheld[stage.key]))
    left_out = shared.columns[stage.key].left_out
    own["columns"] = [(name, kind) for name, kind in own["columns"] if name not in left_out]
    texts = ("title", "terms", "columns", "gold", "runs")
    own |= {name: mask(own[name], ("study", stage.key, "")) for name in texts}
    return own | {"drawn_from": _snapshot(stage, folder, shared)}


def _write_people(
    shared: ExportContext, exclusions: list[Exclusion], one_by_one: bool
) -> dict[str, JSON]:
    """Returns their attributes."""
    people, sinks = shared.people, shared.sinks
    counted = {pk: n for pk, n in shared.counted.items() if pk}
    pooled = shared.mask.value(people.attributes(counted), ("attributes", "", ""))
    totals = Counter(pair for own in pooled.values() for pair in own.items())
    # A pool that is itself too small is only counted: its results would be those of its people.
    attributes = {
        name: kept
        for name, own in pooled.items()
        if (kept := {k: v for k, v in own.items() if totals[k, v] >= FEWEST_HOLDERS})
    }
    sinks["annotators"].write(people.rows(counted, attributes if one_by_one else {}))
    kind = "simulated" if shared.simulated else "person"
    sinks["attributes"].write([(*pair, n, kind) for pair, n in sorted(totals.items())])
    for x in exclusions:
        person, (number, reason) = (
            people.everybody.get(x.annotator_id or 0),
            shared.exclusions[x.pk],
        )
        who = (people.names[person.pk], person.kind) if person else (None, "person")
        times = iso_time(x.created), x.undone and iso_time(x.undone)
        sinks["exclusions"].write([(number, x.scope, *who, reason, x.judgements.count(), *times)])
    return attributes


def write_json(path: Path, value: JSON) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, indent=1)
    path.write_bytes(f"{text}\n".encode())


def _sources_first(stages: list[Stage]) -> list[Stage]:
    ordered: list[Stage] = []
    while stages:
        ordered.append(next(x for x in stages if x.source is None or x.source in ordered))
        stages.remove(ordered[-1])
    return ordered


def _snapshot(stage: Stage, folder: Path, shared: ExportContext) -> str | None:
    withheld = shared.withheld[stage.source.key] if stage.source else ()
    if not isinstance(found := study_json.drawn_from(stage, shared.people, withheld), StageRecord):
        return found
    found = replace(found, items=list(map(shared.columns[found.key].published, found.items)))
    masked = shared.mask.value(found.as_json(), ("snapshots", stage.key, ""))
    write_json(folder / (name := f"snapshots/{stage.key}.json"), masked)
    return name


def _copy_media(study: Study, folder: Path, names: set[str], feedback: ProgressReporter) -> None:
    for done, name in enumerate(sorted(names)):
        feedback.progress("Copying pictures and sounds", done, len(names))
        folder.mkdir(exist_ok=True)
        try:
            with open_media(study.pk, name) as stored, (folder / name).open("wb") as copy:
                shutil.copyfileobj(stored, copy)
        except FileNotFoundError:
            feedback.note(f"The file {name} is missing from this server's storage.")
