"""`ramify memory`: add to, search, forget and export what is remembered."""

import argparse
import json
import sys
from typing import TYPE_CHECKING, Any

from ramify.cli.flags import Subparsers, add_command, add_model_flag, count
from ramify.cli.output import print_json, print_notice
from ramify.errors import RamifyError, UsageError
from ramify.harmless import harmless
from ramify.plurals import counted

if TYPE_CHECKING:
    from ramify.recall.memory.recollection import Recollection
    from ramify.recall.memory.scope import Memory


def add_parser(subparsers: Subparsers) -> None:
    summary = "remember conversations, and search them"
    parser = subparsers.add_parser("memory", help=summary, description=f"{summary.capitalize()}.")
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def add_action(name: str, summary: str, handler: Any) -> argparse.ArgumentParser:
        action = add_command(actions, name, summary)
        action.add_argument("--scope", default="default", help="whose memory it is (default: default)")
        action.set_defaults(handler=handler)
        return action

    add = add_action("add", "keep the turns of a conversation, which needs no language model", _add)
    add.add_argument(
        "file",
        metavar="FILE",
        help="JSON Lines with text, and optionally id, speaker and time; - reads stdin",
    )
    add.add_argument("--model", help="have this model draw facts from them, in a process of its own")
    search = add_action("search", "find what is remembered about something", _search)
    search.add_argument("query", metavar="QUERY", help="what to look for")
    search.add_argument(
        "--limit", type=count, default=10, metavar="N", help="at most N results (default: 10)"
    )
    search.add_argument("--rerank", action="store_true", help="have a second, slower model order the results")
    add_model_flag(
        add_action("extract", "have a model draw facts from the turns that it has not read", _extract)
    )
    forget = add_action("forget", "remove memories, and all that was drawn from them", _forget)
    forget.add_argument("ids", nargs="*", metavar="ID", help="the id of a turn or of a fact")
    forget.add_argument("--all", action="store_true", help="everything in the scope")
    export = add_action("export", "print all of a scope as JSON Lines, which `add` reads", _export)
    export.add_argument("--limit", type=count, metavar="N", help="only the latest N")


def _memory(args: argparse.Namespace) -> "Memory":
    from ramify.recall.memory.scope import Memory

    return Memory(args.scope)


def _add(args: argparse.Namespace) -> int:
    from ramify.files.text.json_lines import text_of
    from ramify.recall.memory.scope import add_all, index_of
    from ramify.recall.memory.transcript import read_turns

    memory = _memory(args)
    turns = read_turns(text_of(args.file), "the input" if args.file == "-" else args.file)
    if args.model:
        from ramify.models.selection import as_model

        as_model(args.model)  # a wrong name is refused here, where it can be seen
    added = add_all(memory, turns)
    reader = _extract_elsewhere(args) if args.model else None
    if args.json:
        print_json({"scope": args.scope, "added": added, "known": len(turns) - added, "process": reader})
    else:
        known = f" It had {len(turns) - added:,} already." if added < len(turns) else ""
        print(harmless(f"Added {counted(added, 'turn')} to the scope {args.scope}.{known}"))
    sys.stdout.flush()
    if reader:
        print_notice(f"Process {reader} is drawing facts from them. Searches work meanwhile.")
    try:
        index_of(memory).embed()  # or else the first search would have to
    except RamifyError as error:
        print_notice(f"They are kept, but have no vectors yet: {error}")
    return 0


def _extract_elsewhere(args: argparse.Namespace) -> int:
    import subprocess

    command = [
        sys.executable,
        "-m",
        "ramify",
        "memory",
        "extract",
        f"--scope={args.scope}",
        f"--model={args.model}",
    ]
    nowhere = subprocess.DEVNULL
    return subprocess.Popen(
        command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True
    ).pid


def _search(args: argparse.Namespace) -> int:
    found = _memory(args).search(args.query, args.limit, rerank=args.rerank)
    if args.json:
        print_json({"scope": args.scope, "results": [one.model_dump(mode="json") for one in found]})
    elif found:
        print("\n".join(map(_shown, found)))
    else:
        print_notice(f"Nothing was found in the scope {args.scope}. Add to it with: ramify memory add FILE")
    return 0


def _shown(one: "Recollection") -> str:
    from ramify.recall.memory.recollection import with_dates

    origin = one.speaker if one.kind == "turn" else f"{one.kind} from {', '.join(one.sources)}"
    heading = "  ".join(filter(None, [f"{one.score:.2f}", one.id, str(one.time or "")[:10], origin]))
    lines = [with_dates(one.text, one.dates), *(f"before that: {text}" for text in one.history)]
    heading = heading.replace("\n", " ")
    return harmless("\n      ".join([heading, *(" ".join(line.split()) for line in lines)]))


def _extract(args: argparse.Namespace) -> int:
    from ramify.journal.events import Event, Noted
    from ramify.kernel.blocking import wait_for
    from ramify.recall.memory.reader import read_unread
    from ramify.recall.memory.scope import index_of

    def report(event: Event) -> None:
        if isinstance(event, Noted):
            print_notice(event.text)

    facts = wait_for(read_unread(index_of(_memory(args)), args.model, report))
    if args.json:
        print_json({"scope": args.scope, "facts": facts})
    else:
        print(f"Drew {counted(facts, 'new fact')}. Every turn has been read.")
    return 0


def _forget(args: argparse.Namespace) -> int:
    if args.all == bool(args.ids):
        raise UsageError("say what to forget: the ids that a search shows, or --all for the whole scope.")
    memory = _memory(args)
    removed = memory.forget_all() if args.all else memory.forget(*args.ids)
    if args.json:
        print_json({"scope": args.scope, "forgotten": removed})
    else:
        print(f"Forgot {counted(removed, 'memory', 'memories')}.")
    return 0


def _export(args: argparse.Namespace) -> int:
    from ramify.recall.memory.transcript import EXPORT_FORMAT

    latest = _memory(args).export()[-(args.limit or 0) :]
    records = [{"format": EXPORT_FORMAT, **one.model_dump(mode="json", exclude={"score"})} for one in latest]
    if args.json:
        print_json({"scope": args.scope, "memories": records})
    else:
        for record in records:
            print(json.dumps(record))
    return 0
