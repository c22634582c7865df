"""`ramify models`: list, pull and remove embedded models."""

import argparse
from typing import TYPE_CHECKING, Any

from ramify.cli.flags import add_action
from ramify.cli.output import print_json
from ramify.errors import UsageError
from ramify.harmless import harmless

if TYPE_CHECKING:
    from ramify.models.weights.name import HubName


def add_parser(subparsers: "argparse._SubParsersAction[Any]") -> None:
    parser = subparsers.add_parser("models", help="list, pull and remove embedded models")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(handler=_list)
    actions = parser.add_subparsers(title="actions", metavar="ACTION")

    add_action(actions, "list", "list the models on this machine (the default)", _list)
    pull = add_action(actions, "pull", "fetch a model now, so that later runs need no network", _pull)
    pull.add_argument(
        "name", nargs="?", default="local", metavar="NAME", help="local (the default), or OWNER/REPO[:QUANT]"
    )
    remove = add_action(actions, "remove", "delete a model from this machine", _remove)
    remove.add_argument("name", metavar="NAME", help="a name that `ramify models` lists")


def _list(args: argparse.Namespace) -> int:
    from ramify.models.weights.progress import format_size
    from ramify.models.weights.store import list_weights, models_folder

    stored = list_weights()
    if args.json:
        models = [
            {"name": str(each.name), "path": str(each.path), "bytes": each.size, "complete": each.complete}
            for each in stored
        ]
        print_json({"folder": str(models_folder()), "models": models})
    elif stored:
        width = max(len(str(each.name)) for each in stored)
        for each in stored:
            note = each.path if each.complete else "unfinished: pull it to continue, or remove it"
            print(harmless(f"{each.name!s:{width}}  {format_size(each.size):>7}  {note}"))
    else:
        print(harmless(f"No models in {models_folder()} yet. `ramify models pull` fetches the default."))
    return 0


def _pull(args: argparse.Namespace) -> int:
    from ramify.models.weights.store import ensure_weights

    name = _hub_name(args.name)
    path = ensure_weights(name)
    if args.json:
        print_json({"name": str(name), "path": str(path), "bytes": path.stat().st_size, "complete": True})
    else:
        print(harmless(f"{name} is ready: {path}"))
    return 0


def _remove(args: argparse.Namespace) -> int:
    from ramify.models.weights.progress import format_size
    from ramify.models.weights.store import remove_weights

    name = _hub_name(args.name)
    freed = remove_weights(name)
    if args.json:
        print_json({"removed": [str(name)], "bytes": freed})
    else:
        print(f"Removed {name}, which freed {format_size(freed)}.")
    return 0


def _hub_name(text: str) -> "HubName":
    from ramify.models.weights.name import HubName

    if name := HubName.parse(text.strip()):
        return name
    raise UsageError(
        "Only models from the hub are pulled and removed: name `local` or OWNER/REPO, optionally with "
        ":QUANTISATION or :FILE.gguf. A GGUF path or a hosted model goes straight to --model."
    )
