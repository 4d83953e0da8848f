"""A study's references and closest golds as M2 files, beside the outputs that they score."""

import re
from collections.abc import Iterator

from analysis.corrections.golds import gather, scored_by_run
from annotation.corrections.m2 import Block, write_m2
from annotation.models import Stage
from annotation.snapshots import read_stage
from projects.models import Study
from projects.text import digest


def m2_files(study: Study) -> Iterator[tuple[str, str]]:
    """Each file's path and text. Every chain has a folder, named after its last stage."""
    stages = [x for x in study.stages.all() if x.item_count and x.root.type == "correction"]
    for last in (x for x in stages if not any(y.source_id == x.pk for y in stages)):
        sentences = gather(list(map(read_stage, _path(last))))
        if blocks := [Block(x.tokens, x.references) for x in sentences if x.references]:
            yield f"{last.key}/references.m2", write_m2(blocks)
        for name, own in scored_by_run(sentences).items():
            folder = f"{last.key}/{_safe(name)}"
            golds = {
                "references": [Block(x.tokens, x.references) for x in own],
                "closest": [Block(x.tokens, x.outputs[name].closest) for x in own],
            }
            for kind, blocks in golds.items():
                if blocks and blocks[0].golds:
                    yield f"{folder}/{kind}.m2", write_m2(blocks)
            if own:
                lines = "".join(" ".join(x.outputs[name].tokens) + "\n" for x in own)
                yield f"{folder}/{_safe(name)}.txt", lines


def _path(stage: Stage) -> list[Stage]:
    return [*(_path(stage.source) if stage.source else ()), stage]


def _safe(name: str) -> str:
    plain = re.fullmatch(r"[A-Za-z0-9][\w@-]{0,60}", name, re.ASCII)
    return name if plain else f"{re.sub('[^A-Za-z0-9@]+', '_', name)[:50]}-{digest(name)[:6]}"
