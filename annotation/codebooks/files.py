"""Reads and writes codebooks, as tables and as REFI-QDA `.qdc` files. Imports no Django."""

from annotation.codebooks.codes import Code
from annotation.codebooks.drafts import finished
from annotation.codebooks.qdc import guid_for, qdc_drafts, write_qdc
from annotation.codebooks.table import table_drafts, write_table
from projects.feedback import Feedback
from projects.files.source import Source
from projects.files.xmlfile import is_xml

__all__ = ["guid_for", "read_codebook", "write_qdc", "write_table"]


def read_codebook(source: Source, feedback: Feedback) -> list[Code]:
    """The codes have passed `check_codes`."""
    read = qdc_drafts if is_xml(source) else table_drafts
    return finished(source, read(source, feedback), feedback)
