"""What every route works with."""

from typing import Annotated

from fastapi import Depends, Request

from ramify.answer import WebAccess
from ramify.journal.store import Store
from ramify.server.reader import Reader
from ramify.server.runners import Runners
from ramify.server.steering import Steering


class Services:
    def __init__(self, store: Store, web: WebAccess | None = None) -> None:
        self.store = store
        self.reader = Reader(store)
        self.runners = Runners(store, web)
        self.steering = Steering(self.reader, self.runners)
        self.is_closing = False

    def is_going(self, run: str) -> bool:
        """Whether more events are to be expected without anybody doing anything."""
        return run in self.runners.awaited or self.store.is_claimed(run)


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


Served = Annotated[Services, Depends(_services)]
