"""From a model's calls to steps on the bench."""

import inspect
from collections.abc import Callable

from ramify.teams.data.pipelines.bench import Bench
from ramify.teams.data.pipelines.desk import Fault
from ramify.teams.data.pipelines.operators import OPERATORS
from ramify.teams.data.pipelines.operators.calls import named, read_calls
from ramify.teams.data.pipelines.operators.subject import Subject


def apply_calls(bench: Bench, text: str, instruction: str) -> str:
    """Returns the table that the last call was about. Raises `Fault`."""
    for call in read_calls(text):
        if call.operator not in OPERATORS or not call.arguments:
            raise Fault(f"There is no operator {call.operator}. Use one of {', '.join(OPERATORS)}.")
        operator = OPERATORS[call.operator]
        subject = Subject(bench, call.arguments[0], instruction)
        plain, keyed = _sorted_out(operator, call.arguments[1:])
        try:
            inspect.signature(operator).bind(subject, *plain, **keyed)
        except TypeError as error:
            raise Fault(f"{error}. The form is {usage(operator)}") from None
        earlier = len(bench.desk.steps)
        operator(subject, *plain, **keyed)
        newest = [step.name for step in bench.desk.steps[earlier:]]
        table = next((shown for shown, name in bench.desk.current.items() if name in newest), subject.name)
    return table


def usage(operator: Callable[..., None]) -> str:
    _, *parameters = inspect.signature(operator).parameters.values()
    shown = [
        one.name + "..." * (one.kind is one.VAR_POSITIONAL) + "?" * (one.default is not one.empty)
        for one in parameters
    ]
    about = " ".join((inspect.getdoc(operator) or "").partition("\n\n")[0].split())
    return f"{operator.__name__}({', '.join(['table', *shown])}): {about}"


def _sorted_out(operator: Callable[..., None], arguments: list[str]) -> tuple[list[str], dict[str, str]]:
    """`status = 'paid'` is a condition, and not a setting, unless the operator has a setting of that name."""
    _, *parameters = inspect.signature(operator).parameters.values()
    settings = {one.name for one in parameters if one.kind is not one.VAR_POSITIONAL}
    takes_any = any(one.kind is one.VAR_POSITIONAL for one in parameters)
    plain, keyed = [], {}
    for argument in arguments:
        pair = named(argument)
        if pair and pair[0].lower() in settings:
            keyed[pair[0].lower()] = pair[1]
        elif pair and not takes_any:
            raise Fault(f"{operator.__name__} has no setting {pair[0]}. The form is {usage(operator)}")
        else:
            plain.append(argument)
    return plain, keyed
