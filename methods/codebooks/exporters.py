"""Writes each codebook into an export, as a REFI-QDA file and as a table."""

from collections.abc import Iterator

from analysis.paper.sources import PaperSources
from manyvoices.scoring.codebooks.qdc import write_qdc
from manyvoices.scoring.codebooks.table import write_table
from methods.codebooks.tasks.codebook import CodebookTask


def export_files(sources: PaperSources) -> Iterator[tuple[str, str]]:
    for record in (stage.record for stage in sources.stages if stage.source is None):
        task_type = sources.release.task_types(record.key)[-1]
        if isinstance(task_type, CodebookTask) and task_type.book.tree:
            seed = f"{sources.study['key']}/{record.key}"
            yield f"codebooks/{record.key}.qdc", write_qdc(task_type.settings.codes, seed)
            yield f"codebooks/{record.key}.csv", write_table(task_type.settings.codes)
