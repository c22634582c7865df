"""The operations of an OpenAPI document, as a catalogue's cards."""

from pathlib import Path
from urllib.parse import urlsplit

from ramify.recall.catalogue.cards import Card, Contents, Owner
from ramify.recall.catalogue.texts import spaced
from ramify.tools.openapi.document import read_api
from ramify.tools.openapi.servers import is_address


def read_operations(document: Path) -> Contents:
    api = read_api(document)
    owner = Owner(api.title, api.description)
    for operation in api.operations:
        card = Card(
            kind="openapi",
            source=str(document),
            owner=api.title,
            tool=operation.spec.name,
            description=operation.spec.description,
            parameters=operation.spec.parameters,
            returns=operation.returns,
            read_only=operation.read_only,
            host=urlsplit(operation.server).hostname if is_address(operation.server) else None,
        )
        owner.cards.append(card)
        owner.bodies[card.tool] = spaced(" ".join([*operation.tags, operation.path]))
    return Contents([owner], [f"{document}: {warning}" for warning in api.warnings])
