"""Publishes results as nearly all at once as S3 allows, and never over an object that Ramify did not write.

Every file goes up as a multipart upload, which nobody can see. Only when all are there is each completed.
"""

import mimetypes
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from botocore.exceptions import BotoCoreError, ClientError

from ramify.errors import UsageError
from ramify.files.remote.outbox import is_superseded
from ramify.services.bucket import MARK, Bucket, opened, status_of
from ramify.services.urls import Url

_PART_BYTES = 16 * 2**20
_MAX_PARTS = 10_000


@dataclass
class _Upload:
    file: Path
    key: str
    id: str | None = None
    """Set while the upload is open."""
    parts: list[dict[str, object]] = field(default_factory=list)


def check(url: Url) -> None:
    with opened(url, f"results cannot go in {url}") as bucket:
        bucket.call("list_objects_v2", Prefix=bucket.prefix, MaxKeys=1)
        key = f"{bucket.prefix}.ramify-trial"
        trial = bucket.call("create_multipart_upload", Key=key)["UploadId"]
        _abort(bucket, _Upload(Path(), key, trial))


def send(url: Url, outbox: Path, files: list[Path]) -> list[str]:
    with opened(url, f"cannot write to {url}") as bucket:
        uploads = [_Upload(file, bucket.prefix + file.relative_to(outbox).as_posix()) for file in files]
        keys, batch = [upload.key for upload in uploads], secrets.token_hex(6)
        _earlier(bucket, keys)
        done: list[str] = []
        try:
            bucket.each(lambda upload: _upload(bucket, upload, batch), uploads)
            earlier = _earlier(bucket, keys)
            stale = _stale(bucket, keys, {batch for _, batch in earlier.values()})
            for upload in uploads:
                _complete(bucket, upload, earlier[upload.key][0] if upload.key in earlier else None)
                done.append(upload.key)
            for key in stale:
                bucket.call("delete_object", Key=key)
        except (BotoCoreError, ClientError) as error:
            error.add_note(f"Only these are new: {', '.join(done)}." if done else "Nothing was written.")
            raise
        finally:
            for upload in uploads:
                _abort(bucket, upload)
        return list(map(bucket.url_of, keys))


def _earlier(bucket: Bucket, keys: list[str]) -> dict[str, tuple[str, str]]:
    """The ETag and the batch of each object that is to be replaced."""
    earlier = {}
    for stored, batch in filter(None, bucket.each(bucket.head, keys)):
        if batch is None:
            raise UsageError(
                f"nothing was written: Ramify did not write {bucket.url_of(stored.key)}, so it is left "
                "alone. Move it, or choose another --out."
            )
        earlier[stored.key] = stored.etag, batch
    return earlier


def _stale(bucket: Bucket, keys: list[str], batches: set[str]) -> list[str]:
    beside = bucket.listed(bucket.prefix, Delimiter="/") if batches else []
    heads = bucket.each(bucket.head, [one.key for one in beside if is_superseded(one.key, keys)])
    return [stored.key for stored, batch in filter(None, heads) if batch in batches]


def _upload(bucket: Bucket, upload: _Upload, batch: str) -> None:
    kind = mimetypes.guess_type(upload.file.name)[0] or "application/octet-stream"
    started = bucket.call("create_multipart_upload", Key=upload.key, Metadata={MARK: batch}, ContentType=kind)
    upload.id = started["UploadId"]
    size = max(_PART_BYTES, upload.file.stat().st_size // _MAX_PARTS + 1)
    with upload.file.open("rb") as file:
        while not bucket.stopping.is_set() and ((part := file.read(size)) or not upload.parts):
            number = len(upload.parts) + 1
            sent = bucket.call(
                "upload_part", Key=upload.key, UploadId=upload.id, PartNumber=number, Body=part
            )
            upload.parts.append({"PartNumber": number, "ETag": sent["ETag"]})


def _complete(bucket: Bucket, upload: _Upload, earlier_etag: str | None) -> None:
    """The condition stops us if someone has written the object since we looked."""
    request = {"Key": upload.key, "UploadId": upload.id, "MultipartUpload": {"Parts": upload.parts}}
    condition = {"IfNoneMatch": "*"} if earlier_etag is None else {"IfMatch": earlier_etag}
    try:
        bucket.call("complete_multipart_upload", **request, **condition)
    except ClientError as error:
        if status_of(error) != 501:  # This server knows no conditions.
            raise
        bucket.call("complete_multipart_upload", **request)
    upload.id = None


def _abort(bucket: Bucket, upload: _Upload) -> None:
    if upload.id is not None:
        with suppress(BotoCoreError, ClientError):
            bucket.call("abort_multipart_upload", Key=upload.key, UploadId=upload.id)
