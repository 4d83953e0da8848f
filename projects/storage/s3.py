"""An S3 bucket that behaves as a folder does, so that no other code needs to tell them apart."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from errno import EIO, ENOENT
from typing import IO, Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from storages.backends.s3 import S3Storage

# Bytes fetched at once.
PART = 2**20
# A request holds one of the server's few threads, so it must not wait minutes for a lost bucket.
_TIMEOUTS = Config(connect_timeout=3, read_timeout=15, retries={"total_max_attempts": 3})


class Bucket(S3Storage):  # type: ignore[misc]
    """Fails with OSError, and reads a file in parts: S3Storage would fetch it all into memory."""

    def __init__(self, **options: Any) -> None:
        super().__init__(client_config=_TIMEOUTS, **options)

    def _open(self, name: str, mode: str = "rb") -> "File[bytes]":
        file = File(io.BufferedReader(raw := _Reader(self, name)), name)
        file.size = raw.size
        return file

    def _save(self, name: str, content: "File[bytes]") -> str:
        with self._as_os_error():
            return str(super()._save(name, content))

    def delete(self, name: str) -> None:
        with self._as_os_error():
            super().delete(name)

    def exists(self, name: str) -> bool:
        with self._as_os_error():
            return bool(super().exists(name))

    def listdir(self, name: str) -> tuple[list[str], list[str]]:
        """A folder that is not there is empty, as a bucket has only files."""
        with self._as_os_error():
            folders, files = super().listdir(name)
        return folders, files

    def size(self, name: str) -> int:
        with self._as_os_error():
            return int(super().size(name))

    def read_range(self, name: str, first: int, last: int) -> bytes:
        with self._as_os_error():
            reply = self._client.get_object(**self._location(name), Range=f"bytes={first}-{last}")
            return bytes(reply["Body"].read())

    def delete_folder(self, name: str) -> None:
        """Deletes up to a thousand files with each request."""
        with self._as_os_error():
            within = self.bucket.objects.filter(Prefix=f"{self._normalize_name(name)}/")
            for reply in within.delete():
                for error in reply.get("Errors", []):
                    raise ClientError({"Error": error}, "DeleteObjects")

    def is_public(self, name: str) -> bool:
        """Whether the file can be read without a key."""
        with self._as_os_error():
            try:
                self.unsigned_connection.meta.client.get_object(**self._location(name))[
                    "Body"
                ].close()
            except ClientError:
                return False
        return True

    @property
    def endpoint(self) -> str:
        return str(self._client.meta.endpoint_url)

    @property
    def _client(self) -> Any:
        return self.connection.meta.client

    def _location(self, name: str) -> dict[str, str]:
        return {"Bucket": self.bucket_name, "Key": self._normalize_name(name)}

    @contextmanager
    def _as_os_error(self) -> Iterator[None]:
        """Raises S3's errors as OSError with only their code, as the messages can hold keys."""
        where = f"s3://{self.bucket_name}"
        try:
            yield
        except ClientError as error:
            code = error.response["Error"].get("Code", "an error")
            number = ENOENT if code == "NoSuchKey" else EIO
            raise OSError(number, f"S3 answered {code}", where) from error
        except (BotoCoreError, Boto3Error) as error:
            raise OSError(EIO, f"S3 cannot be used ({type(error).__name__})", where) from error


class _Reader(io.RawIOBase):
    """Caches the parts on disk, so that seeking within a zip fetches none of them twice."""

    def __init__(self, bucket: Bucket, name: str) -> None:
        self._bucket, self._name, self._at = bucket, name, 0
        self._cache: IO[bytes] = tempfile.SpooledTemporaryFile(4 * PART)  # noqa: SIM115 (see close)
        self._parts: dict[int, int] = {}
        self.size = bucket.size(name)

    def close(self) -> None:
        self._cache.close()
        super().close()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        # zipfile looks for a zip's end by seeking back, and expects this of a file too short.
        if (place := offset + (0, self._at, self.size)[whence]) < 0:
            raise OSError("cannot seek before the start")
        self._at = place
        return place

    def readinto(self, buffer: Any) -> int:
        if self._at >= self.size:
            return 0
        number, within = divmod(self._at, PART)
        first, end = number * PART, min((number + 1) * PART, self.size)
        if number not in self._parts:
            part = self._bucket.read_range(self._name, first, end - 1)
            self._parts[number] = self._cache.seek(0, io.SEEK_END)
            self._cache.write(part)
        self._cache.seek(self._parts[number] + within)
        content = self._cache.read(min(len(buffer), end - self._at))
        buffer[: len(content)] = content
        self._at += len(content)
        return len(content)
