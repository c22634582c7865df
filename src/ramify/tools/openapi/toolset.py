"""`OpenApi`: the operations of an HTTP API, as an agent's tools."""

import json
import os
import re
import warnings
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import JsonValue

from ramify.errors import UsageError
from ramify.kernel.artifact import Artifact
from ramify.kernel.conduct import Conduct
from ramify.kernel.errors import Rejected
from ramify.kernel.live import Live
from ramify.kernel.task import Task
from ramify.tools.openapi.credentials import Auth, Credentials
from ramify.tools.openapi.document import Operation, api_from, read_api
from ramify.tools.openapi.errors import ApiNotSetUp
from ramify.tools.openapi.names import Names, variable_name
from ramify.tools.openapi.replies import Result
from ramify.tools.openapi.request import Request, request_for
from ramify.tools.openapi.servers import address_for, checked_address
from ramify.tools.protocol import FileList, Tool, WithFiles

if TYPE_CHECKING:
    from ramify.tools.openapi.session import Session


class OpenApi:
    """`document` is a file of OpenAPI 3 or Swagger 2, in JSON or YAML, or its content as a dict.

    `base_url` takes the place of the servers that it names. `auth` is a secret, or secrets by the names of
    its security schemes; without it they come from `RAMIFY_API_<TITLE>_<SCHEME>`.
    With `approval`, the person is asked before each call other than GET and HEAD.
    `prefix` goes before each tool's name, to tell apart those of two APIs.
    """

    def __init__(
        self,
        document: str | os.PathLike[str] | Mapping[str, Any],
        *,
        base_url: str | None = None,
        auth: Auth | None = None,
        approval: bool = False,
        timeout: float = 60,
        prefix: str = "",
    ) -> None:
        if isinstance(document, Mapping):
            self._api = api_from(document)
        elif isinstance(document, os.PathLike) or (isinstance(document, str) and "://" not in document):
            self._api = read_api(Path(os.path.expanduser(document)))  # noqa: PTH111
        else:
            raise UsageError("an OpenAPI document must be a file or a dict. Download one that is on the web.")
        if not isinstance(approval, bool):
            raise UsageError(f"approval must be True or False, not {approval!r}.")
        if not (isinstance(timeout, int | float) and timeout > 0):
            raise UsageError(f"timeout must be a number of seconds above zero, not {timeout!r}.")
        if not isinstance(prefix, str) or not re.fullmatch(r"([A-Za-z_][A-Za-z0-9_]*)?", prefix):
            raise UsageError(f"prefix must be letters, digits and _, like 'shop_', not {prefix!r}.")
        names = Names()
        self._operations = [
            replace(one, spec=one.spec.model_copy(update={"name": names.take(prefix + one.spec.name, "")}))
            for one in self._api.operations
        ]
        self._base_url = None if base_url is None else checked_address(base_url, "base_url")
        self._credentials = Credentials(self._api, auth)
        self._approval, self._timeout, self._prefix = approval, timeout, prefix
        for warning in self._api.warnings:
            warnings.warn(f"{self._api.title}: {warning}", stacklevel=2)

    @property
    def acts(self) -> bool:
        return not all(operation.read_only for operation in self._operations)

    def identity(self) -> str:
        """A changed secret does not make it another API."""
        return repr((self._api.digest, self._base_url, self._approval, self._prefix))

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Sequence[Tool]]:
        link = _Link(self._api.title, self._base_url, self._credentials, self._timeout)
        try:
            yield [_OperationTool(link, operation, self._approval) for operation in self._operations]
        finally:
            await link.close()


class _Link:
    """A replay reads no secret and opens no connection."""

    def __init__(self, title: str, base_url: str | None, credentials: Credentials, timeout: float) -> None:
        self.title = title
        self.files: dict[str, Artifact] = {}
        """By digest, those that the calls have been given or have returned. No other can be sent."""
        self._base_url, self._credentials, self._timeout = base_url, credentials, timeout
        self._session: Session | None = None

    def address(self, operation: Operation) -> str:
        variable, base_url = variable_name(self.title, "base url"), self._base_url
        if base_url is None and os.environ.get(variable):
            try:
                base_url = checked_address(os.environ[variable], variable)
            except UsageError as error:
                raise ApiNotSetUp(str(error)) from None
        if (address := address_for(operation.server, base_url)) is None:
            named = f"only {operation.server!r}" if operation.server.strip("/") else "no server"
            raise ApiNotSetUp(
                f"the document of {self.title} names {named}. Give a base_url, or set {variable}."
            )
        return address

    async def send(self, operation: Operation, request: Request) -> Result:
        from ramify.tools.openapi.session import Session

        self._session = self._session or Session(self.title, self._timeout)
        return await self._session.call(operation, request, self._credentials.for_operation(operation))

    def as_json(self, value: object) -> object:
        """Keeps the real artifacts in it."""
        if isinstance(value, Artifact):
            self.files[value.digest] = value
            return value.model_dump()
        if isinstance(value, WithFiles | FileList):
            self.files |= {file.digest: file for file in value.files}
        if isinstance(value, Mapping):
            return {key: self.as_json(item) for key, item in value.items()}
        return [self.as_json(item) for item in value] if isinstance(value, list | tuple) else value

    async def close(self) -> None:
        if self._session is not None:
            await self._session.close()


_Send = Callable[[str, str, dict[str, JsonValue]], Awaitable[Result]]


async def _call(method: str, url: str, arguments: dict[str, JsonValue], send: Live[_Send]) -> Result:
    """Its arguments are what the journal, the grants and a person who approves it see of the request."""
    return await send(method, url, arguments)


@cache
def _step_for(name: str, approval: bool) -> Task[[str, str, dict[str, JsonValue], _Send], Result]:
    return Task(_call, kind="tool", name=name, conduct=Conduct(approval=approval, reaches="url"))


class _OperationTool:
    def __init__(self, link: _Link, operation: Operation, approval: bool) -> None:
        self._link, self._operation = link, operation
        self.spec, self.returns = operation.spec, operation.returns
        self.owner = link.title
        self.ordered = not operation.read_only
        self._approval = approval and self.ordered

    async def call(self, arguments: Mapping[str, JsonValue]) -> JsonValue:
        from ramify.tools.openapi.arguments import checked_arguments

        link, operation = self._link, self._operation
        try:
            plain = json.dumps(link.as_json(arguments), ensure_ascii=False, allow_nan=False).encode()
            checked = checked_arguments(operation, json.loads(plain))
        except (ValueError, TypeError, RecursionError) as error:
            raise Rejected(f"the arguments are not plain JSON: {error}.") from None
        address = link.address(operation)
        request = request_for(operation, address, checked, link.files)
        target = operation.method, f"{address}/{operation.path.removeprefix('/')}"

        async def send(method: str, url: str, given: dict[str, JsonValue]) -> Result:
            if (method, url) != target:
                raise UsageError("a fork can change a request's arguments, but not its method or address.")
            if given is checked:
                return await link.send(operation, request)
            edited = request_for(operation, address, checked_arguments(operation, given), link.files)
            return await link.send(operation, edited)

        result = await _step_for(self.spec.name, self._approval)(*target, checked, send)
        if result.file is None:
            return result.value
        link.files[result.file.digest] = result.file
        return WithFiles(result.file.model_dump(), [result.file])
