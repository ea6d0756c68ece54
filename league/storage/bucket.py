"""Objects under one S3 prefix. The only module that imports boto3."""

import logging
import time
from collections.abc import Iterator
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

import boto3
from botocore import exceptions
from botocore.config import Config

from games.errors import UserError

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
_MISSING = ("NoSuchKey", "404")
_CONFLICTS = ("PreconditionFailed", "ConditionalRequestConflict")
_CREDENTIALS = "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or the machine's role"


class Unreachable(UserError):
    """Trying again later may help."""


class Object(NamedTuple):
    data: bytes
    etag: str
    age: float  # seconds since it was written, to within one, by the server's clock alone


class Bucket:
    """The endpoint and credentials come from the standard AWS variables and files."""

    def __init__(self, name: str, prefix: str) -> None:
        self.location = f"s3://{name}/{prefix}".rstrip("/")
        self.retry_seconds = 0.0  # seconds of an outage to sit out
        self._name, self._prefix = name, prefix and f"{prefix}/"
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
        self._call("put_object", Key=self._prefix + name, Body=data)

    def swap(self, name: str, data: bytes, etag: str | None) -> bool:
        """Write only if the object still has that ETag, or with None only if there is no object."""
        condition = {"IfMatch": etag} if etag else {"IfNoneMatch": "*"}
        return self._call("put_object", Key=self._prefix + name, Body=data, **condition) is not None

    def delete(self, name: str) -> None:
        self._call("delete_object", Key=self._prefix + name)

    def names(self, folder: str) -> Iterator[str]:
        prefix = self._prefix + (folder and f"{folder}/")
        onwards: dict[str, str] = {}
        while page := self._call("list_objects_v2", Prefix=prefix, Delimiter="/", **onwards):
            keys = [entry["Key"] for entry in page.get("Contents", ())]
            keys += [entry["Prefix"] for entry in page.get("CommonPrefixes", ())]
            # A console's "create folder" leaves an empty object named as the prefix itself.
            yield from (key.removeprefix(prefix).rstrip("/") for key in keys if key != prefix)
            if not page["IsTruncated"]:
                return
            onwards = {"ContinuationToken": page["NextContinuationToken"]}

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
        kind = Unreachable if status in (429, 500, 502, 503, 504) or code == "RequestTimeout" else UserError
        return kind(f"{self.location}: S3 answered {code}: {reply['Error'].get('Message')}")
