"""A bucket's client, and the mark by which Ramify knows its own objects."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from threading import Event
from typing import Any, TypeVar

import botocore.session
from botocore import UNSIGNED, exceptions
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from ramify.errors import RamifyError, UsageError
from ramify.services.urls import Url

T = TypeVar("T")
R = TypeVar("R")

MARK = "ramify-batch"
_THREADS = 8
_NETWORK_ERRORS = (exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.IncompleteReadError)
_CREDENTIALS = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"


@dataclass(frozen=True)
class Stored:
    key: str
    etag: str
    size: int


class Bucket:
    def __init__(self, url: Url, client: Any) -> None:
        self.url, self._client = url, client
        self.stopping = Event()
        """Set when one of several transfers has failed, so that the others give up."""

    @property
    def prefix(self) -> str:
        return f"{self.url.path.removesuffix('/')}/" if self.url.path else ""

    @property
    def endpoint(self) -> str:
        return str(self._client.meta.endpoint_url)

    def call(self, operation: str, **arguments: object) -> Any:
        return getattr(self._client, operation)(Bucket=self.url.place, **arguments)

    def url_of(self, key: str) -> str:
        return str(replace(self.url, path=key))

    def listed(self, prefix: str, **arguments: object) -> Iterator[Stored]:
        pages = self._client.get_paginator("list_objects_v2")
        for page in pages.paginate(Bucket=self.url.place, Prefix=prefix, **arguments):
            yield from (Stored(one["Key"], one["ETag"], one["Size"]) for one in page.get("Contents", []))

    def head(self, key: str) -> tuple[Stored, str | None] | None:
        """The object, if there is one, and its batch, if Ramify wrote it. Another's write drops the mark."""
        try:
            found = self.call("head_object", Key=key)
        except ClientError as error:
            if status_of(error) == 404:
                return None
            raise
        marks = {name.lower(): value for name, value in found["Metadata"].items()}
        return Stored(key, found["ETag"], found["ContentLength"]), marks.get(MARK)

    def each(self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        with ThreadPoolExecutor(_THREADS) as threads:
            try:
                return list(threads.map(function, items))
            except BaseException:
                self.stopping.set()
                raise


def status_of(error: ClientError) -> int:
    return int(error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0))


@contextmanager
def opened(url: Url, failure: str) -> Iterator[Bucket]:
    """A failure in the block is told after `failure`, with the notes that were added to it."""
    secrets = list(url.secrets.values())
    try:
        with closing(_client(url, secrets)) as client:
            yield Bucket(url, client)
    except (BotoCoreError, ClientError, ValueError) as error:
        why, is_users = str(error), not isinstance(error, _NETWORK_ERRORS)
        if isinstance(error, ClientError):
            why = "{Message} ({Code})".format_map({"Message": "", "Code": "", **error.response["Error"]})
            is_users = status_of(error) in (301, 400, 401, 403, 404)
        for secret in filter(None, secrets):
            why = why.replace(secret, "[hidden]").replace(repr(secret)[1:-1], "[hidden]")
        why = re.sub(r"://\S*@", "://", " ".join(why.split())).rstrip(".")
        cure = getattr(error, "__notes__", [f"Check the bucket, AWS_ENDPOINT_URL, {_CREDENTIALS}."])
        raise (UsageError if is_users else RamifyError)(" ".join([f"{failure}: {why}.", *cure])) from None


def _client(url: Url, secrets: list[str]) -> Any:
    session = botocore.session.Session(profile=url.options.get("profile"))
    # Left alone, botocore asks EC2's metadata address for credentials, and in one mode for a region.
    session.set_config_variable("defaults_mode", "legacy")
    if os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() != "false":
        session.get_component("credential_provider").remove("iam-role")
    is_anonymous = "anonymous" in url.options
    if "key_id" in url.secrets:
        session.set_credentials(
            url.secrets["key_id"], url.secrets["secret_key"], url.secrets.get("session_token")
        )
    elif not is_anonymous:
        if (found := session.get_credentials()) is None:
            raise UsageError(
                f"found no credentials for {url}. Set {_CREDENTIALS}, or AWS_PROFILE. For a public bucket, "
                "add ?anonymous=true. For an EC2 machine's role, set AWS_EC2_METADATA_DISABLED=false."
            )
        secrets += [found.access_key, found.secret_key, found.token]
    config = Config(
        signature_version=UNSIGNED if is_anonymous else "s3v4",
        connect_timeout=15,
        retries={"mode": "standard"},
        max_pool_connections=_THREADS,
        # Many compatible servers do not know the newer checksums.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    region = (
        url.options.get("region") or os.environ.get("AWS_REGION") or session.get_config_variable("region")
    )
    return session.create_client(
        "s3", region_name=region or "us-east-1", endpoint_url=url.options.get("endpoint"), config=config
    )
