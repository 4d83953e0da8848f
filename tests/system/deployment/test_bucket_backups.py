import io

import pytest
from django.conf import settings
from django.db import OperationalError

from manyvoices.progress import ProgressReporter
from manyvoices_site.backups import archive, file_swap
from projects.database import installation
from projects.storage.study_files import files_in, remove_folder, store
from tests.support.pages import picture


def test_files_go_from_a_bucket_into_a_backup_and_back(bucket, make_form, write, run, tmp_path):
    def stored():
        return {name: bucket.open(name).read() for name in files_in("studies")}

    def put_back(failure=None):
        with (
            archive.open_backup(tmp_path / "backup.zip") as backup,
            file_swap.swap_files() as replacer,
        ):
            replacer.apply(
                backup, file_swap.changes_for(backup, ProgressReporter()), ProgressReporter()
            )
            if failure:
                raise failure
        installation.restore_marker().unlink()

    str(settings.SECRET_KEY)
    write("a.png", picture())
    make_form("id,image\na,a.png\n", show=["image"])
    store("studies/0/large.zip", io.BytesIO(bytes(range(256)) * 5000))
    whole = stored()
    assert "2 stored files" in run("backup", tmp_path / "backup.zip").out

    remove_folder("studies")
    store("studies/0/large.zip", io.BytesIO(b"another"))
    with pytest.raises(OperationalError):
        put_back(OperationalError("the commit was refused"))
    assert stored() == {"studies/0/large.zip": b"another"}
    put_back()
    assert stored() == whole
