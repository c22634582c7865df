"""`ramify resume`: carry on a run that was paused, interrupted or killed, or that failed."""

import argparse
import re
from typing import TYPE_CHECKING

from ramify.cli.flags import (
    Subparsers,
    add_budget_flags,
    add_command,
    add_executor_flag,
    add_sandbox_flag,
    budget_from,
)
from ramify.cli.output import print_notice, stdout_kept_clear
from ramify.errors import UsageError

if TYPE_CHECKING:
    from ramify.journal.store import RunRecord

_ADDRESSED = re.compile(r"(q-[0-9a-f]+)=(.*)", re.DOTALL)


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "resume", "carry on a run that stopped, repeating no finished step")
    parser.add_argument("run", metavar="RUN", help="the run's id, or the start of it")
    parser.add_argument("--model", help="another model; calls made to the run's own are then made again")
    parser.add_argument(
        "--answer",
        action="append",
        default=[],
        metavar="[ID=]TEXT",
        help="answer the open question; if several are open, repeat it with each one's id",
    )
    parser.add_argument(
        "--out", metavar="URL", help="the run's --out again with its password, or another like it"
    )
    add_sandbox_flag(parser)
    add_executor_flag(parser)
    add_budget_flags(parser)
    parser.set_defaults(handler=_resume)


def _resume(args: argparse.Namespace) -> int:
    from ramify.journal.opening import open_store
    from ramify.journal.store import find_run

    with open_store() as store:
        record = find_run(store, args.run)
    return carry_on(record, args, _answers(args.answer))


def carry_on(record: "RunRecord", args: argparse.Namespace, answer: str | dict[str, str] | None) -> int:
    from ramify.cli.report import resume_and_report
    from ramify.dispatch.places import Places
    from ramify.dispatch.teams import team_of_run

    with stdout_kept_clear(args.json):
        team = team_of_run(record)
    budget = budget_from(args)
    with Places(print_notice) as places:
        places.hold_sink(record.labels, args.out)
        places.hold_sources(record.labels)
        return resume_and_report(
            record.id, team, as_json=args.json, model=args.model, budget=budget, answer=answer, places=places
        )


def _answers(given: list[str]) -> str | dict[str, str] | None:
    addressed = [found for text in given if (found := _ADDRESSED.fullmatch(text))]
    if len(addressed) == len(given):
        return {found[1]: found[2] for found in addressed} or None
    if len(given) > 1:
        raise UsageError("give each of several answers with its question's id: --answer ID=TEXT.")
    return given[0]
