"""Reads Parquet and Arrow files, which are also what data frames and Hugging Face data sets are."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from manyvoices.files.limits import ARROW_LIMIT, MAX_UNPACKED
from manyvoices.files.source import Source

_TEXT_TYPES = (pa.string(), pa.large_string(), pa.binary())
_TOO_LARGE = f"unpacks to more than {MAX_UNPACKED >> 20} MB."


def arrow_file(content: bytes) -> pa.BufferReader:
    """A copy in Arrow's own memory.

    Arrow's threads let go of their input after the result is returned. If that were Python's memory
    and the process were ending by then, it would abort.
    """
    (copy := pa.BufferOutputStream()).write(content)
    return pa.BufferReader(copy.getvalue())


def read_columnar(source: Source) -> pa.Table:
    """The table with the types that its file gives it."""
    try:
        table = _parquet(source) if source.content.startswith(b"PAR1") else _arrow(source)
        table.validate(full=True)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise source.error(f"cannot be read as Parquet or Arrow: {error}") from None
    chunks = (chunk for column in table.columns for chunk in column.chunks)
    if sum(map(_unpacked_size, chunks)) > MAX_UNPACKED:
        raise source.error(_TOO_LARGE)
    return table


def _parquet(source: Source) -> pa.Table:
    from pyarrow import parquet

    metadata = parquet.read_metadata(file := arrow_file(source.content))
    ARROW_LIMIT.check(source, metadata.num_rows, metadata.num_columns)
    groups = [metadata.row_group(n) for n in range(metadata.num_row_groups)]
    columns = [group.column(n) for group in groups for n in range(group.num_columns)]
    if sum(column.num_values for column in columns) > ARROW_LIMIT.cells:
        raise source.error(f"has more than {ARROW_LIMIT.cells:,} cells.")
    if sum(column.total_uncompressed_size for column in columns) > MAX_UNPACKED:
        raise source.error(_TOO_LARGE)
    # Repeated texts stay in their dictionaries until it is known how much room they would take.
    leaves = [metadata.schema.column(n) for n in range(metadata.num_columns)]
    flat = [leaf.path for leaf in leaves if leaf.path == leaf.name]
    return parquet.ParquetFile(file, read_dictionary=flat).read()


def _arrow(source: Source) -> pa.Table:
    batches, rows, size = [], 0, 0
    for batch in _batches(source.content):
        rows, size = rows + batch.num_rows, size + batch.nbytes
        ARROW_LIMIT.check(source, rows, batch.num_columns)
        if size > MAX_UNPACKED:
            raise source.error(_TOO_LARGE)
        batches.append(batch)
    return pa.Table.from_batches(batches) if batches else pa.table({})


def _batches(content: bytes) -> Iterator[pa.RecordBatch]:
    if content.startswith(b"ARROW1"):
        file = pa.ipc.open_file(arrow_file(content))
        yield from map(file.get_batch, range(file.num_record_batches))
    else:
        yield from pa.ipc.open_stream(arrow_file(content))


def _unpacked_size(cells: pa.Array) -> int:
    if pa.types.is_dictionary(cells.type) and cells.type.value_type in _TEXT_TYPES:
        return int(pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0)
    return int(cells.nbytes)
