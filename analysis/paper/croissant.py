"""An export's metadata as Croissant 1.1, with the fields of RAI 1.0."""

import hashlib
import json
import re
from collections.abc import Iterator

from analysis.paper.licences import hub_id
from analysis.paper.provenance import (
    UNKNOWN,
    authors_placeholder,
    judgement_totals,
    model_names,
    privacy_notes,
)
from analysis.paper.sources import PaperSources
from annotation.export_format.archive import read_rows
from annotation.export_format.schema import TABLES
from manyvoices.files.bundles import MAX_UNPACKED
from manyvoices.records import JSON
from manyvoices.text.strings import counted
from manyvoices.version import VERSION

_CROISSANT = "http://mlcommons.org/croissant/"
_TERMS = """arrayShape citeAs column containedIn equivalentProperty extract field fileObject
    fileProperty fileSet format includes isArray isLiveDataset jsonPath key md5 parentField path
    recordSet references regex repeated replace samplingRate separator source subField transform"""
_CONTEXT = {
    **{"@language": "en", "@vocab": "https://schema.org/", "sc": "https://schema.org/"},
    **{"cr": _CROISSANT, "rai": f"{_CROISSANT}RAI/", "dct": "http://purl.org/dc/terms/"},
    **{"prov": "http://www.w3.org/ns/prov#", "conformsTo": "dct:conformsTo"},
    **{x: f"cr:{x}" for x in _TERMS.split()},
    **{x: {"@id": f"cr:{x}", "@type": "@json"} for x in ("data", "examples")},
    **{x: {"@container": "@language"} for x in ("name", "description")},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
}
_MEDIA_TYPES = {
    "csv": "text/csv",
    "jsonl": "application/jsonlines",
    "parquet": "application/x-parquet",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_TYPES = {"integer": "Integer", "number": "Float", "boolean": "Boolean", "time": "DateTime"}
_FOR_AUTHORS = ("dataLimitations", "dataBiases", "dataUseCases", "dataSocialImpact")


def files(sources: PaperSources) -> Iterator[tuple[str, str]]:
    study = sources.study
    endings = [x for x in _MEDIA_TYPES if x in ("csv", "jsonl", *study["options"]["formats"])]
    # Croissant has no type for JSON of any shape, and these two formats hold it as text.
    source = "parquet" if "parquet" in endings else "csv"
    about = filter(None, [sources.origin(), study["description"] or study["title"]])
    dataset = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": [f"{_CROISSANT}1.1", f"{_CROISSANT}RAI/1.0"],
        "name": study["key"],
        "alternateName": study["title"],
        "description": " ".join(about),
        "license": _licence(study["license"]),
        "url": study["url"] or authors_placeholder(study),
        "creator": [
            {"@type": "sc:Person", "name": x}
            for x in study["authors"] or [authors_placeholder(study)]
        ],
        "citeAs": UNKNOWN,
        "datePublished": study["as_of"][:10],
        "version": "1.0.0",
        "inLanguage": study["language"],
        "prov:wasDerivedFrom": UNKNOWN,
        "prov:wasGeneratedBy": f"Manyvoices {VERSION}",
        **{f"rai:{name}": x for name, x in _rai_fields(sources).items() if x not in ("", [])},
        "distribution": [_file(sources, table, x) for table in TABLES for x in endings],
        "recordSet": [_record_set(table, f"{table}.{source}") for table in TABLES],
    }
    yield "croissant.json", json.dumps(dataset, ensure_ascii=False, indent=1) + "\n"


def _licence(name: str) -> str:
    if found := re.fullmatch(r"cc-(by(?:-nc)?(?:-sa|-nd)?)-(\d\.\d)", hub_id(name) or name.lower()):
        return f"https://creativecommons.org/licenses/{found[1]}/{found[2]}/"
    return name or UNKNOWN


def _rai_fields(sources: PaperSources) -> JSON:
    study, release = sources.study, sources.release
    noun = "simulated annotator" if study["simulated"] else "annotator"
    tallies = {key: judgement_totals(release, key) for key in release.stages}
    rows = (row for key in tallies for row in release.rows("judgements", key))
    times = [row["created"] for row in rows if not row["undated"]]
    measures = sorted({x["measure"] for x in sources.analysis.results if x["value"] is not None})
    return {
        "hasSyntheticData": bool(sources.origin()),
        "dataCollection": " ".join(
            f"The stage {key} ({release.stages[key]['type']}) has {counted(x.items, 'item')} and "
            f"{counted(x.judgements, 'judgement')} from {counted(len(x.people), noun)}"
            + (
                f", with no annotator named for {x.unnamed:,} of the judgements"
                if x.unnamed
                else ""
            )
            + (f", and {counted(x.by_models, 'judgement')} from models" if x.by_models else "")
            + "."
            for key, x in tallies.items()
        ),
        "dataCollectionTimeframe": times and [min(times), max(times)],
        "dataAnnotationProtocol": "\n\n".join(
            f"The instructions of the stage {key}, version {x['protocol']}:\n{x['instructions']}"
            for key in tallies
            for x in release.rows("protocols", key)[-1:]
        ),
        "dataAnnotationPlatform": [f"Manyvoices {VERSION}"],
        "dataAnnotationAnalysis": measures and [f"results.json has: {', '.join(measures)}."],
        "annotationsPerItem": "; ".join(
            f"{key}: {x.judgements / x.judged:,.1f} on average, of the items that have any"
            for key, x in tallies.items()
            if x.judged
        ),
        "annotatorDemographics": [
            f"{x['attribute']}: {x['value']} ({counted(x['count'], noun)})"
            for x in read_rows(release.files, "attributes")
        ],
        "machineAnnotationTools": model_names(study),
        "personalSensitiveInformation": [*privacy_notes(sources), f"In the items: {UNKNOWN}"],
        **dict.fromkeys(_FOR_AUTHORS, UNKNOWN),
    }


def _file(sources: PaperSources, table: str, ending: str) -> JSON:
    content = sources.release.files.read(name := f"{table}.{ending}", MAX_UNPACKED).content
    return {
        **{"@type": "cr:FileObject", "@id": name, "name": name, "contentUrl": name},
        "encodingFormat": _MEDIA_TYPES[ending],
        "contentSize": f"{len(content)} B",
        "sha256": hashlib.sha256(content).hexdigest(),
    }


def _record_set(table: str, file: str) -> JSON:
    fields = [
        {
            **{"@type": "cr:Field", "@id": f"{table}/{x.name}", "name": x.name},
            "description": x.about + (" (as JSON)" if x.type == "json" else ""),
            "dataType": f"sc:{_TYPES.get(x.type, 'Text')}",
            "source": {"fileObject": {"@id": file}, "extract": {"column": x.name}},
        }
        for x in TABLES[table].columns
    ]
    about = {"@type": "cr:RecordSet", "@id": table, "name": table}
    return about | {"description": TABLES[table].about, "field": fields}
