"""Finds the one table in a folder or zip, which may be cut into splits and shards.

That is how Hugging Face lays a data set out, both on its hub and with `save_to_disk`.
"""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable

from manyvoices.errors import InputError, listed

_TABLE = re.compile(r"\.(csv|tsv|tab|jsonl?|ndjson|xls[xm]?|ods|parquet|arrow|feather)\Z", re.I)
_NO_DATA = re.compile(
    r"(\A|/)(\.|__MACOSX/|(state|dataset_infos?|dataset_dict)\.json\Z|cache-\w+\.arrow\Z)"
)
_SHARD = re.compile(r"[-_]\d+-of-\d+(-\w+)?|(?<=/)(part-)?\d+(?=\.\w+\Z)")
_SPLIT = re.compile(r"(?<![a-z])(train(ing)?|validation|valid|val|dev|test)(?![a-z])", re.I)
_SPLIT_ORDER = ("tr", "va", "de", "te")


def is_table_file(path: str) -> bool:
    return bool(_TABLE.search(path))


def describes_dataset(path: str) -> bool:
    """Whether it is one of the files that a data set's folder has beside its tables."""
    return bool(_NO_DATA.search(path) or re.search(r"(\A|/)(README|LICEN[CS]E)[^/]*\Z", path))


def split_of(path: str) -> str:
    """The split that a file of a data set belongs to, or "" if its path names none."""
    *folders, name = path.split("/")
    # `save_to_disk` gives each split a folder, and the hub starts a shard's name with its split.
    if shard := re.fullmatch(r"(.+)-\d+-of-\d+(-\w+)?\.\w+", name):
        return shard[1] if shard[1] != "data" else "".join(folders[-1:])
    found = list(_SPLIT.finditer(path))
    return found[-1][0] if found else ""


def tables_among(paths: Iterable[str]) -> list[list[str]]:
    """Groups the files that are parts of one table. Training data come first."""
    paths = [path for path in paths if is_table_file(path) and not _NO_DATA.search(path)]
    tables = defaultdict(list)
    for path in sorted(paths, key=_in_order_of_splits):
        before, _, after = path.rpartition(split_of(path) or "\0")
        tables[_SHARD.sub("", before + after)].append(path)
    return list(tables.values())


def dataset_files(name: str, paths: Iterable[str]) -> list[str]:
    """The files of the one table among these paths."""
    if not (tables := tables_among(paths)):
        raise InputError(f"{name}: holds no table: CSV, TSV, JSON, Parquet, Arrow or a workbook.")
    if len(tables) > 1:
        firsts = listed(files[0] for files in tables)
        raise InputError(f"{name}: holds several tables: {firsts}. Give one of them.")
    return tables[0]


def packed_dataset(
    name: str, paths: Iterable[str], read: Callable[[str], bytes], limit: int
) -> bytes:
    """A zip of the table's files, so that a folder can be stored and sent as one file."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for path in dataset_files(name, paths):
            archive.writestr(zipfile.ZipInfo(path), read(path))
            if packed.tell() > limit:
                raise InputError(f"{name}: is larger than the limit of {limit >> 20} MB.")
    return packed.getvalue()


def _in_order_of_splits(path: str) -> tuple[int, str]:
    start = split_of(path)[:2].lower()
    return _SPLIT_ORDER.index(start) if start in _SPLIT_ORDER else len(_SPLIT_ORDER), path
