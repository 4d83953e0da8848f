"""Reads and writes codebooks, as tables and as REFI-QDA `.qdc` files."""

from manyvoices.files.source import Source
from manyvoices.files.xmlfile import is_xml
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.codebooks.codes import Code
from manyvoices.scoring.codebooks.drafts import codes_from_drafts
from manyvoices.scoring.codebooks.qdc import guid_for, qdc_drafts, write_qdc
from manyvoices.scoring.codebooks.table import table_drafts, write_table

__all__ = ["guid_for", "read_codebook", "write_qdc", "write_table"]


def read_codebook(source: Source, feedback: ProgressReporter) -> list[Code]:
    """Returns the file's codes, which have passed `check_codes`."""
    read = qdc_drafts if is_xml(source) else table_drafts
    return codes_from_drafts(source, read(source, feedback), feedback)
