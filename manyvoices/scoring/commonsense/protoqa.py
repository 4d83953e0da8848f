"""Reads and writes ProtoQA's layout: one JSON object a question, with answers and clusters."""

from collections import Counter
from dataclasses import replace
from typing import Any

from manyvoices.errors import InputError, listed, quoted, refuse
from manyvoices.files.json_records import cell_text, is_json, read_records
from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.commonsense.questions import WRONG, Cluster, Clustering, Question
from manyvoices.text.strings import fold

MAX_COUNT = 100_000
LAYOUT = "ProtoQA's layout (JSON Lines with metadata.id, question.original and answers.raw)"


def read_reference(source: Source, feedback: ProgressReporter) -> list[Question]:
    if not (is_json(source) or source.is_columnar):
        raise source.error(f"is not in {LAYOUT}.")
    questions: dict[str, Question] = {}
    faults: dict[str, list[str]] = {}
    problems = []
    for record in read_records(source):
        try:
            values = _without_nulls(record.values) if source.is_columnar else record.values
            question = _question(values, faults)
            if questions.setdefault(question.id, question) is not question:
                raise InputError(f"the id {quoted(question.id)} was used before.")
        except InputError as error:
            problems.append(f"{source.name}, {record.place}: {error}")
    refuse(problems)
    if not questions:
        raise source.error("holds no questions.")
    for fault, cases in faults.items():
        feedback.note(f"{source.name}: {fault} ({len(cases)}): {listed(cases, 3)}.")
    return list(questions.values())


def reference_record(question: Question, clustering: Clustering) -> dict[str, Any]:
    """Returns the question as it was read, with these clusters in place of its own."""
    record = {"metadata": {"id": question.id}, "question": {"original": question.text}}
    record |= question.record
    counts = question.counts(clustering)
    spellings: dict[str | None, list[str]] = {}
    for text in question.raw:
        spellings.setdefault(clustering.placement.get(fold(text)), []).append(text)
    clusters = {
        key: {"count": count, "answers": spellings.get(key, [])}
        for key, count in zip(clustering.keys, counts, strict=True)
    }
    origin = {"clustering": "automatic", "model": clustering.author} if clustering.automatic else {}
    return record | {
        "metadata": record["metadata"] | origin,
        "answers": {"raw": dict(question.raw), "clusters": clusters},
        "num": {"answers": sum(counts), "clusters": len(clusters)},
    }


def _question(record: dict[str, Any], faults: dict[str, list[str]]) -> Question:
    metadata, answers = _part(record, "metadata"), _part(record, "answers")
    identifier = cell_text(metadata.get("id")).strip()
    if not identifier or len(identifier) > 200:
        raise InputError("metadata.id is missing, or is longer than 200 characters.")

    def fault(kind: str, case: str) -> None:
        faults.setdefault(kind, []).append(f"{identifier}: {case}")

    asked = record.get("question")
    asked = asked if isinstance(asked, dict) else {"original": asked}
    context = cell_text(asked.get("sentence")) if asked.get("question") else ""
    text = cell_text(asked.get("question") or asked.get("original") or asked.get("normalized"))
    if not text.strip():
        raise InputError("question.original is missing.")

    raw = _raw(answers.get("raw"))
    for blank in [answer for answer in raw if not fold(answer)]:
        fault("blank answers are left out", str(raw.pop(blank)))
    question = Question(identifier, text, raw, context, record=record)
    if not answers.get("clusters"):
        return question

    # An answer listed twice keeps its last cluster.
    listings = _listings(_part(answers, "clusters"))
    spelt = {fold(answer): answer for answer in question.answers}
    homes: dict[str, str] = {}
    for key, members in listings.items():
        for member in members:
            if (answer := spelt.get(fold(member))) is None:
                fault("clustered answers that are not among the raw ones are ignored", member)
                continue
            if homes.get(answer, key) != key:
                fault("answers listed in two clusters keep the last", member)
            homes[answer] = key
    clusters = [
        Cluster(key, [answer for answer in question.answers if homes.get(answer) == key])
        for key in listings
        if fold(key) != WRONG
    ]
    automatic = fold(cell_text(metadata.get("clustering"))) == "automatic"
    clustering = Clustering(clusters, automatic, cell_text(metadata.get("model")))
    for answer in question.answers:
        if fold(answer) not in clustering.placement:
            fault("answers in no cluster are left out", answer)
    for key, count in zip(clustering.keys, question.counts(clustering), strict=True):
        if cell_text(answers["clusters"][key].get("count", count)) != str(count):
            fault("clusters whose stated count is off are recounted", key)
    return replace(question, clusterings=[clustering])


def _without_nulls(value: Any) -> Any:
    """In a data frame each question has a place for every other's answers, which holds a null."""
    if not isinstance(value, dict):
        return value
    return {key: _without_nulls(each) for key, each in value.items() if each is not None}


def _part(record: dict[str, Any], key: str) -> dict[str, Any]:
    part = record.get(key)
    if not isinstance(part, dict):
        raise InputError(f"{key!r} is missing or is not an object. Expected {LAYOUT}.")
    return part


def _raw(raw: object) -> dict[str, int]:
    if isinstance(raw, list):
        return dict(Counter(map(cell_text, raw)))
    if not isinstance(raw, dict):
        raise InputError("answers.raw must map each answer to its count.")
    counts = {}
    for answer, value in raw.items():
        count = cell_text(value).strip()
        if not (count.isdecimal() and len(count) < 10 and int(count) <= MAX_COUNT):
            raise InputError(
                f"the count of {quoted(answer)} is {quoted(value)}, but must be a whole number "
                f"from 0 to {MAX_COUNT:,}."
            )
        if int(count):
            counts[answer] = int(count)
    return counts


def _listings(clusters: dict[str, Any]) -> dict[str, list[str]]:
    for key, cluster in clusters.items():
        if not key.strip():
            raise InputError("a cluster has an empty key.")
        if not (isinstance(cluster, dict) and isinstance(cluster.get("answers"), list)):
            raise InputError(f"the cluster {quoted(key)} has no list of 'answers'.")
    return {key: list(map(cell_text, cluster["answers"])) for key, cluster in clusters.items()}
