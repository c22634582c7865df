"""`ramify lessons`: list what runs have left for later ones, add a correction, and remove any."""

import argparse
from datetime import datetime
from typing import TYPE_CHECKING, Any

from ramify.cli.flags import Subparsers, add_action, add_command, add_paths, count
from ramify.cli.output import print_json, print_notice
from ramify.errors import UsageError
from ramify.harmless import harmless
from ramify.plurals import counted

if TYPE_CHECKING:
    from ramify.recall.experience.lessons import Experience, Lesson


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers, "lessons", "list what earlier runs have taught, or add or remove a lesson"
    )
    parser.set_defaults(handler=_list, scope="default", limit=None)
    actions = parser.add_subparsers(title="actions", metavar="ACTION")

    listing = add_action(actions, "list", "list lessons, the latest first (the default)", _list)
    add = add_action(
        actions, "add", "add a correction, which holds in later runs on some data, or of an agent", _add
    )
    add.add_argument("text", metavar="TEXT", help='such as "Revenue excludes refunded orders"')
    add_paths(add, "*")
    add.add_argument("--agent", metavar="NAME", help="the agent that it is for, in place of PATH")
    remove = add_action(actions, "remove", "remove lessons", _remove)
    remove.add_argument("ids", nargs="*", metavar="ID", help="an id that `ramify lessons` lists")
    remove.add_argument("--all", action="store_true", help="every lesson in the scope")
    for one in (parser, listing):
        one.add_argument(
            "--limit", type=count, default=argparse.SUPPRESS, metavar="N", help="only the latest N"
        )
    for one in (parser, listing, add, remove):
        one.add_argument("--scope", default=argparse.SUPPRESS, help="an agent's own scope, if it has one")


def _experience(args: argparse.Namespace) -> "Experience":
    from ramify.recall.experience.lessons import Experience

    return Experience(args.scope)


def _object(lesson: "Lesson") -> dict[str, Any]:
    learnt = datetime.fromtimestamp(lesson.learnt).astimezone().isoformat(timespec="seconds")
    return {**lesson.model_dump(exclude={"details"}), "learnt": learnt}


def _list(args: argparse.Namespace) -> int:
    from ramify.cli.layout import one_line

    lessons = _experience(args).lessons()[: args.limit]
    if args.json:
        print_json({"lessons": [*map(_object, lessons)]})
        return 0
    if not lessons:
        print_notice("No lessons yet. Checked runs leave them, and so do your corrections.")
    for lesson in lessons:
        record = "your correction" if lesson.taught else f"helped {lesson.helped}, failed {lesson.failed}"
        print(f"{lesson.id}  {lesson.level}  {one_line(lesson.subject, 60)}  ({record})")
        for text in filter(None, [lesson.goal, lesson.text]):
            print(f"          {one_line(text, 400 if lesson.taught else 160)}")
    return 0


def _add(args: argparse.Namespace) -> int:
    if bool(args.paths) == bool(args.agent):
        raise UsageError(
            'say what it is about: ramify lessons add "TEXT" PATH, or --agent NAME in place of PATH.'
        )
    if args.agent:
        lesson = _experience(args).teach(args.text, agent=args.agent)
    elif args.scope != "default":
        raise UsageError("the data team reads only the default scope. Leave out --scope.")
    else:
        from ramify.dispatch.places import Places
        from ramify.services.urls import place
        from ramify.teams.data.corrections import teach_about

        with Places(print_notice) as places:
            lesson = teach_about(places.paths([place(path) for path in args.paths]), args.text)
    if args.json:
        print_json({"added": _object(lesson)})
    else:
        print(harmless(f"Lesson {lesson.id} holds from now on for {lesson.subject}: {lesson.text}"))
    return 0


def _remove(args: argparse.Namespace) -> int:
    if args.all == bool(args.ids):
        raise UsageError("say what to remove: the ids that `ramify lessons` lists, or --all.")
    experience = _experience(args)
    ids = [*dict.fromkeys(args.ids)] or [lesson.id for lesson in experience.lessons()]
    experience.remove(*ids)
    if args.json:
        print_json({"removed": ids})
    else:
        print(f"Removed {counted(len(ids), 'lesson')}.")
    return 0
