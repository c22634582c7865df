"""`ramify eval`: score a team on a file of cases."""

import argparse
import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from ramify.cli.flags import (
    Subparsers,
    add_budget_flags,
    add_command,
    add_model_flag,
    add_sandbox_flag,
    budget_from,
    count,
)
from ramify.cli.output import print_json, print_notice, stdout_kept_clear
from ramify.errors import UsageError
from ramify.folders import absolute, home_folder
from ramify.plurals import counted

if TYPE_CHECKING:
    from ramify.improve.evaluation.results import Attempt
    from ramify.improve.evaluation.statistics import Comparison
    from ramify.improve.evaluation.summary import Summary

_FAILURES_SHOWN = 10
_DIGESTS = {"setup", "asked", "scored"}


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "eval", "score a team on a file of cases; run it again to resume")
    add_case_arguments(
        parser, "an installed team, a YAML file, module:object, or auto to choose for each case"
    )
    parser.add_argument("--out", metavar="FILE", help="keep the results here, as JSON Lines")
    parser.add_argument(
        "--repeats", type=count, default=1, metavar="K", help="tries at each case, for pass@k"
    )
    parser.add_argument("--limit", type=count, metavar="N", help="take only the first so many cases")
    parser.add_argument("--against", metavar="FILE", help="compare with these results; fail if plainly worse")
    parser.add_argument(
        "--at-least", type=_share, metavar="SCORE", help="fail only below this mean score, from 0 to 1"
    )
    add_sandbox_flag(parser)
    add_budget_flags(parser, "Each is for one try at one case, which fails if it is spent.")
    parser.set_defaults(handler=_evaluate)


def add_case_arguments(parser: argparse.ArgumentParser, team_help: str) -> None:
    parser.add_argument("team", metavar="TEAM", help=team_help)
    parser.add_argument("cases", metavar="CASES", help='JSON Lines, each like {"goal": "…", "expected": "…"}')
    add_model_flag(parser)
    parser.add_argument(
        "--scorer", default="match", help="match (the default), contains, f1, judge, or module:function"
    )
    parser.add_argument(
        "--concurrency", type=count, metavar="N", help="cases at once (default: 8, or 1 with a small model)"
    )


def _evaluate(args: argparse.Namespace) -> int:
    from ramify.cli.layout import one_line
    from ramify.improve.evaluation.cases import read_cases
    from ramify.improve.evaluation.results import read_results
    from ramify.improve.evaluation.running import Evaluation
    from ramify.improve.evaluation.scorers import load_scorer
    from ramify.improve.evaluation.summary import SIGNIFICANT, paired, summarise
    from ramify.kernel.blocking import wait_for
    from ramify.kernel.scope import digest
    from ramify.models.selection import as_model

    os.environ.setdefault("RAMIFY_REUSE", "0")  # no case may help another
    cases, model = read_cases(Path(args.cases))[: args.limit], as_model(args.model)
    own_name = digest(absolute(args.team), absolute(args.cases), model.name)[:10]
    file = Path(absolute(args.out or home_folder() / "evals" / f"{own_name}.jsonl"))
    earlier = read_results(Path(args.against)).attempts if args.against else []
    if args.against and Path(args.against).resolve() == file.resolve():
        raise UsageError(f"these results would replace {args.against}. Name another file with --out.")
    if args.against and {(one.case, one.goal) for one in earlier}.isdisjoint((c.id, c.goal) for c in cases):
        raise UsageError(f"{args.against} has none of these cases. Compare results of the same cases.")
    seen: list[bool] = []

    def show(attempt: "Attempt", is_new: bool) -> None:
        seen.append(is_new)
        if is_new:
            verdict = f"{'pass' if attempt.passed else 'FAIL'}  {one_line(attempt.goal, 70)}"
            print_notice(f"{len(seen)}/{len(cases) * args.repeats}  {verdict}")

    with stdout_kept_clear(args.json):
        evaluation = Evaluation(
            args.team,
            model,
            file,
            load_scorer(args.scorer),
            args.repeats,
            args.concurrency,
            budget_from(args),
            show,
        )
        try:
            attempts = wait_for(evaluation.run(cases))
        except KeyboardInterrupt:
            print_notice("To carry on, run the same command again.")
            raise
    if kept := seen.count(False):
        print_notice(f"{counted(kept, 'result')} kept from before, as nothing that they rest on has changed.")
    summary, comparison = summarise(attempts), paired(attempts, earlier) if args.against else None
    fault = None
    if args.at_least is not None and summary.score.value < args.at_least - 1e-9:
        fault = f"the score is below {args.at_least:.1%}"
    elif comparison and comparison.difference.value < 0 and comparison.p < SIGNIFICANT:
        fault = f"it is worse than {args.against}"
    elif args.at_least is None and not comparison and summary.passed < summary.attempts:
        fault = f"{summary.attempts - summary.passed} of {summary.attempts} did not pass"
    if args.json:
        print_json(
            {
                "status": "failed" if fault else "done",
                **asdict(summary),
                "comparison": comparison and asdict(comparison),
                "results": [one.model_dump(mode="json", exclude=_DIGESTS) for one in attempts],
                "file": str(file),
            }
        )
    else:
        print("\n".join([*_failures(attempts), *_figures(summary, comparison), f"Results  {file}"]))
        print(f"Failed: {fault}." if fault else "Passed.")
    return int(bool(fault))


def _failures(attempts: Sequence["Attempt"]) -> list[str]:
    import json

    from ramify.cli.layout import one_line

    failed, lines = [one for one in attempts if not one.passed], []
    for one in failed[:_FAILURES_SHOWN]:
        lines += [
            f"{one_line(one.case, 30)}: {one_line(one.goal, 90)}",
            f"  expected  {one_line(json.dumps(one.expected, ensure_ascii=False), 100)}",
            f"  {'got' if one.status == 'done' else one.status:<8}  {one_line(one.answer, 100)}",
            f"  ramify blame {one.run}",
        ]
    lines += [f"And {more:,} more." for more in [len(failed) - _FAILURES_SHOWN] if more > 0]
    return [*lines, ""] if lines else []


def _figures(summary: "Summary", comparison: "Comparison | None") -> list[str]:
    from ramify.cli.layout import usage_line

    lines = [f"Score    {summary.score} on {counted(summary.cases, 'case')}; intervals are 95%"]
    if summary.attempts > summary.cases or summary.pass_at[1] != summary.score:
        lines += [f"{f'pass@{k}':<8} {share}" for k, share in summary.pass_at.items()]
    if comparison:
        lines.append(f"Change   {comparison}")
    return [*lines, f"Spent    {usage_line(summary.usage)}; median {summary.median_seconds:.1f} s"]


def _share(text: str) -> float:
    try:
        if 0 <= (share := float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)) <= 1:
            return share
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a score; write it like 0.8 or 80%")
