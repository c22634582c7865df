"""From a desk on which every order is done to the recipe: the steps that are needed, with contracts."""

from collections.abc import Iterator

from sqlglot import exp

import ramify
from ramify.files import Table, as_given
from ramify.recipes.pipelines import Pipeline, Step, tables_read
from ramify.recipes.query import Query, kind_of
from ramify.teams.data.pipelines.bench import Bench, at_bench
from ramify.teams.data.pipelines.charts import chart_for
from ramify.teams.data.pipelines.contracts.needs import needed_of
from ramify.teams.data.pipelines.contracts.recording import source_contracts
from ramify.teams.data.pipelines.desk import Desk
from ramify.teams.data.pipelines.forms import blanks_in
from ramify.teams.data.pipelines.planning.order import Plan

_FIGURES_IN_A_TEXT = 20


@ramify.task(name="write the recipe")
def finish(desk: Desk, plan: Plan) -> tuple[list[str], Pipeline]:
    """With warnings of what was asked for and could not be had."""
    with at_bench(desk) as bench:
        _output_loose_ends(bench.desk)
        steps = _needed(bench.desk.steps)
        for step in steps:
            made = bench.builder.tables[step.name]
            needed = needed_of(made, bench.builder, steps)
            step.columns = {one.name: kind_of(one.type) for one in made.columns if one.name in needed}
            step.key = step.key or _group_key(bench, step)
        warnings = [*_add_references(steps, plan)]
        last = steps[-1]
        if not bench.builder.pictures and (plan.chart or (desk.out and desk.is_tabular)):
            last.chart = chart_for(bench.facts(last.name), plan.chart)
        if plan.chart and not (last.chart or bench.builder.pictures):
            warnings.append(f"There is no chart, as {last.name} has no figures to draw.")
        return warnings, Pipeline(
            goal=desk.goal,
            assumptions=list(dict.fromkeys(desk.assumptions)),
            answer="" if desk.is_tabular else _answer(desk.goal, bench.builder.tables[last.name]),
            inputs=list(map(as_given, desk.inputs.paths)),
            reading=desk.inputs.reading,
            sources=source_contracts(bench, steps),
            steps=steps,
        )


def _output_loose_ends(desk: Desk) -> None:
    """A table that the goal had changed, and that nothing went on to read, is wanted for itself."""
    read = {name for step in desk.steps for name in tables_read(step)}
    for step in desk.steps:
        step.output |= step.name not in read and not step.name.startswith("read_")


def _needed(steps: list[Step]) -> list[Step]:
    needed: set[str] = set()
    for step in reversed(steps):
        if step.output or step.name in needed:
            needed |= {step.name, *tables_read(step)}
    return [step for step in steps if step.name in needed]


def _group_key(bench: Bench, step: Step) -> list[str]:
    """A grouped table's first column, where that tells its rows apart."""
    tree = Query(bench.builder.database, step.sql).tree if step.sql else None
    group = tree.args.get("group") if isinstance(tree, exp.Select) else None
    if (
        not isinstance(tree, exp.Select)
        or group is None
        or tree.selects[0].unalias() not in group.expressions
    ):
        return []
    first = bench.facts(step.name).columns[0]
    return [first.name] if len(group.expressions) == 1 and first.unique else []


def _add_references(steps: list[Step], plan: Plan) -> Iterator[str]:
    """A step can be tested only against the tables before it, so an output goes after those it points at."""
    for order in plan.orders:
        step = next((step for step in steps if step.name == order.name), None)
        for column, target in order.contract.references.items() if step else ():
            other = next((one for one in steps if one.name == target.partition(".")[0]), None)
            if step and other and other is not step:
                if steps.index(other) > steps.index(step):
                    if any(step.name in tables_read(one) for one in steps):
                        yield (
                            f"It is not tested that each {step.name}.{column} "
                            f"is in {target}, which comes later."
                        )
                        continue
                    steps.append(steps.pop(steps.index(step)))
                step.references[column] = target


def _answer(goal: str, table: Table) -> str:
    if blanks := blanks_in(goal):
        return "\n".join(blank.template for blank in blanks)
    names = [column.name for column in table.columns]
    if table.row_count != 1 or len(names) > _FIGURES_IN_A_TEXT:
        return ""
    labels = [name.replace("_", " ").replace("{", "{{").replace("}", "}}") for name in names]
    return "\n".join(f"{label[:1].upper()}{label[1:]}: {{#{at}}}" for at, label in enumerate(labels, 1))
