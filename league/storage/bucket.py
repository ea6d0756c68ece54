"""Objects under one S3 prefix. The only module that imports boto3."""

import contextlib
import logging
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from email.utils import parsedate_to_datetime
from typing import Any

import boto3
from botocore import exceptions
from botocore.config import Config

from games.errors import UserError
from league.storage.store import Object

log = logging.getLogger("selfplay")

CONNECTIONS = 32
_CONFIG = Config(
    connect_timeout=3,
    read_timeout=10,
    retries={"mode": "standard", "total_max_attempts": 2},
    max_pool_connections=CONNECTIONS,
    # Many servers other than Amazon's refuse the newer checksums, and tensor files carry their own.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)
_PART = 16 << 20  # bytes. S3 takes up to 10,000 parts, of at least 5 MiB
_PARTS_AT_ONCE = 4
_MISSING = ("NoSuchKey", "NoSuchUpload", "404")
_CONFLICTS = ("PreconditionFailed", "ConditionalRequestConflict")
_CREDENTIALS = "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or the machine's role"


class Unreachable(UserError):
    """Trying again later may help."""


class _Unsupported(UserError):
    """The server does not take this kind of request."""


class Bucket:
    """The endpoint and credentials come from the standard AWS variables and files."""

    def __init__(self, name: str, prefix: str) -> None:
        self.location = f"s3://{name}/{prefix}".rstrip("/")
        self.retry_seconds = 0.0  # seconds of an outage to sit out
        self._name, self._prefix = name, prefix and f"{prefix}/"
        self._bare_etags = False
        try:
            self._client = boto3.Session().client("s3", config=_CONFIG)
        except (exceptions.BotoCoreError, ValueError) as error:
            raise UserError(f"{self.location}: the AWS settings are wrong: {error}") from None

    def get(self, name: str) -> Object | None:
        if (reply := self._call("get_object", Key=self._prefix + name)) is None:
            return None
        now = parsedate_to_datetime(reply["ResponseMetadata"]["HTTPHeaders"]["date"])
        return Object(reply["Body"], reply["ETag"], (now - reply["LastModified"]).total_seconds())

    def etag(self, name: str) -> str | None:
        reply = self._call("head_object", Key=self._prefix + name)
        return None if reply is None else str(reply["ETag"])

    def put(self, name: str, data: bytes) -> None:
        if len(data) <= _PART:
            self._call("put_object", Key=self._prefix + name, Body=data)
            return
        with self._upload(name, data) as parts:
            if parts is None or self._call("complete_multipart_upload", **parts) is None:
                raise UserError(f"{self.location}: S3 dropped the upload of {name}; try again")

    def swap(self, name: str, data: bytes, etag: str | None) -> bool:
        """Write only if the object still has that ETag, or with None only if there is no object."""
        condition = {"IfNoneMatch": "*"}
        if etag:
            condition = {"IfMatch": etag.strip('"') if self._bare_etags else etag}
        if len(data) <= _PART:
            return self._call("put_object", Key=self._prefix + name, Body=data, **condition) is not None
        with self._upload(name, data) as parts:
            # Some servers honour conditions only on a single PUT, so look again after the long upload.
            if parts is None or self.etag(name) != etag:
                return False
            try:
                return self._call("complete_multipart_upload", **parts, **condition) is not None
            except _Unsupported:
                return self._call("complete_multipart_upload", **parts) is not None

    def probe_conditions(self) -> None:
        """Find how this server wants ETags spelt. Raise unless right conditions pass and wrong ones fail."""
        name = f".probe-{uuid.uuid4().hex}"

        def writes(etag: str | None) -> bool:
            data = uuid.uuid4().bytes
            # A write whose reply was lost is repeated, and then refused although it happened.
            return self.swap(name, data, etag) or ((found := self.get(name)) and found.data) == data

        try:
            if not writes(None):
                raise self._no_conditions("refuses")
            first = self.etag(name)
            self._bare_etags = False
            if not writes(first):
                self._bare_etags = True  # as Ceph wants them
                if not writes(first):
                    raise self._no_conditions("refuses")
            if writes(first) or writes(None):
                raise self._no_conditions("ignores")
        except _Unsupported as error:
            raise self._no_conditions("refuses", f"\n{error}") from None
        finally:
            with contextlib.suppress(UserError):
                self.delete(name)

    def delete(self, name: str) -> None:
        self._call("delete_object", Key=self._prefix + name)

    def names(self, folder: str) -> Iterator[str]:
        prefix = self._prefix + (folder and f"{folder}/")
        onwards: dict[str, str] = {}
        while page := self._call("list_objects_v2", Prefix=prefix, Delimiter="/", **onwards):
            keys = [entry["Key"] for entry in page.get("Contents", ())]
            keys += [entry["Prefix"] for entry in page.get("CommonPrefixes", ())]
            yield from (key.removeprefix(prefix).rstrip("/") for key in keys)
            if not page["IsTruncated"]:
                return
            onwards = {"ContinuationToken": page["NextContinuationToken"]}

    @contextlib.contextmanager
    def _upload(self, name: str, data: bytes) -> Iterator[dict[str, Any] | None]:
        """Send the parts, and yield the arguments that complete the upload, or None if the server lost it.

        boto3's own multipart transfer cannot be completed on a condition.
        """
        if (created := self._call("create_multipart_upload", Key=self._prefix + name)) is None:
            yield None
            return
        upload = {"Key": self._prefix + name, "UploadId": created["UploadId"]}

        def send(start: int) -> dict[str, Any] | None:
            number = start // _PART + 1
            reply = self._call("upload_part", **upload, PartNumber=number, Body=data[start : start + _PART])
            return reply and {"PartNumber": number, "ETag": reply["ETag"]}

        try:
            with ThreadPoolExecutor(_PARTS_AT_ONCE) as threads:
                parts = list(threads.map(send, range(0, len(data), _PART)))
            yield {**upload, "MultipartUpload": {"Parts": parts}} if all(parts) else None
        finally:
            # Parts are billed until their upload ends. Once it is complete, this finds nothing to abort.
            with contextlib.suppress(UserError):
                self._attempt("abort_multipart_upload", upload)

    def _no_conditions(self, verb: str, answer: str = "") -> UserError:
        return UserError(
            f"{self.location}: this S3 server {verb} conditional writes, so it could not keep a second "
            "driver out. Google Cloud Storage and older servers lack them; upgrade the server, use another, "
            f"or use a shared folder{answer}"
        )

    def _call(self, operation: str, **arguments: Any) -> dict[str, Any] | None:
        """None if the object is missing or a condition fails."""
        began, warned = time.monotonic(), False
        try:
            while True:
                try:
                    return self._attempt(operation, arguments)
                except Unreachable as error:
                    if time.monotonic() - began >= self.retry_seconds:
                        raise
                    if not warned:
                        log.warning("%s; trying again for %.0f s", error, self.retry_seconds)
                    warned = True
                    time.sleep(1)
        except (Unreachable, KeyboardInterrupt):
            self.retry_seconds = 0  # the driver is on its way out, and must not wait again to save its status
            raise

    def _attempt(self, operation: str, arguments: dict[str, Any]) -> dict[str, Any] | None:
        try:
            reply: dict[str, Any] = getattr(self._client, operation)(Bucket=self._name, **arguments)
            return {**reply, "Body": reply["Body"].read()} if "Body" in reply else reply
        except exceptions.ClientError as error:
            if error.response["Error"].get("Code") in _MISSING + _CONFLICTS:
                return None
            raise self._refusal(error.response) from None
        except (exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.IncompleteReadError):
            raise Unreachable(
                f"{self.location}: no S3 server answers at {self._client.meta.endpoint_url} "
                "(AWS_ENDPOINT_URL names another)"
            ) from None
        except exceptions.NoCredentialsError:
            raise UserError(f"{self.location}: there are no AWS credentials; {_CREDENTIALS}") from None
        except exceptions.BotoCoreError as error:
            raise UserError(f"{self.location}: {error}") from None

    def _refusal(self, reply: dict[str, Any]) -> UserError:
        code, status = reply["Error"].get("Code"), reply["ResponseMetadata"]["HTTPStatusCode"]
        if code == "NoSuchBucket":
            return UserError(f"{self.location}: there is no bucket {self._name!r}; create it first")
        if status in (401, 403) or code in ("ExpiredToken", "InvalidToken"):
            return UserError(f"{self.location}: S3 refused access ({code}); {_CREDENTIALS}")
        text = f"{self.location}: S3 answered {code}: {reply['Error'].get('Message')}"
        if status in (429, 500, 502, 503, 504) or code == "RequestTimeout":
            return Unreachable(text)
        return _Unsupported(text) if status in (400, 501) else UserError(text)
