"""The files of one import from a page, as one blob that waits for the lead and then for a job."""

import io
import re
import secrets
import time
import zipfile
from collections.abc import Sequence
from contextlib import suppress

from django.core.files.storage import default_storage

from manyvoices.errors import InputError
from manyvoices.files.bundles import is_litter
from manyvoices.files.source import MAX_BYTES, Source
from projects.models import Lead, Study
from projects.storage.study_files import files_in, store
from projects.storage.upload_handlers import ClosedUpload

MAX_FILES = 20
KEPT_SECONDS = 86_400
# Not a study's folder, as there is no study until the columns are confirmed.
FOLDER = "imports"


def pack(received: Sequence[ClosedUpload], folder_suffixes: tuple[str, ...]) -> bytes:
    files = [x for x in received if not is_litter(x.sent_name)]
    others = sum(not x.sent_name.lower().endswith(folder_suffixes) for x in files)
    if not files or others > MAX_FILES or sum(x.size or 0 for x in files) > MAX_BYTES:
        raise InputError(f"Send 1 to {MAX_FILES} files, of up to {MAX_BYTES >> 20} MB in all.")
    with zipfile.ZipFile(parcel := io.BytesIO(), "w") as archive:
        for number, file in enumerate(files):
            # With no time in it, the same files make the same job.
            archive.writestr(zipfile.ZipInfo(f"{number}/{file.sent_name}"), file.path.read_bytes())
    return parcel.getvalue()


def unpack(parcel: bytes) -> list[Source]:
    with zipfile.ZipFile(io.BytesIO(parcel)) as archive:
        return [Source(x.partition("/")[2], archive.read(x)) for x in archive.namelist()]


def hold(lead: Lead, parcel: bytes) -> str:
    """Returns the ticket that fetches it. Parcels that nobody came back for go."""
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(FOLDER)[1]:
            if int(name.partition("-")[0]) < time.time() - KEPT_SECONDS:
                default_storage.delete(f"{FOLDER}/{name}")
    ticket = f"{int(time.time())}-{secrets.token_hex(12)}"
    store(_name(lead, ticket), io.BytesIO(parcel))
    return ticket


def fetch(lead: Lead, ticket: str) -> bytes:
    if re.fullmatch(r"[0-9]{1,12}-[0-9a-f]{24}", ticket):
        with suppress(FileNotFoundError), default_storage.open(_name(lead, ticket)) as file:
            return bytes(file.read())
    raise InputError("Those files are no longer here. Send them again.")


def release(lead: Lead, ticket: str) -> None:
    default_storage.delete(_name(lead, ticket))


def discard_all(study: Study) -> None:
    """A parcel belongs to no study yet, so this takes all that the study's team have sent."""
    endings = tuple(f"-{lead}.zip" for lead in study.memberships.values_list("lead", flat=True))
    for name in files_in(FOLDER):
        if name.endswith(endings):
            default_storage.delete(name)


def _name(lead: Lead, ticket: str) -> str:
    return f"{FOLDER}/{ticket}-{lead.pk}.zip"
