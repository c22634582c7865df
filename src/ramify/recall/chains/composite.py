"""A chain as one tool, whose calls are child steps."""

import json
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, JsonValue

from ramify.kernel.artifact import Artifact
from ramify.kernel.errors import Rejected
from ramify.kernel.live import Live
from ramify.kernel.scope import digest
from ramify.kernel.task import Task
from ramify.models.protocol import ToolSpec
from ramify.recall.chains.chain import Chain, Given, Parameter, Result, sources_in
from ramify.recall.chains.performing import perform
from ramify.recall.chains.schemas import allows, inlined, properties_of, still_takes
from ramify.recall.chains.toolbox import Caller
from ramify.recall.chains.values import json_type
from ramify.recall.chains.wording import Wording
from ramify.tools.protocol import Tool, WithFiles, acts

_LONGEST_LINE = 160
_LONGEST_PASSED_ON = 300


def composite(chain: Chain, tools: Mapping[str, Tool]) -> Tool | None:
    """None if one of its tools is missing or takes other arguments now, or if its name is taken."""
    if chain.name in tools or not all(
        step.tool in tools and still_takes(tools[step.tool].spec.parameters, step) for step in chain.steps
    ):
        return None
    return _Composite(chain, {step.tool: tools[step.tool] for step in chain.steps})


class _Outcome(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    results: dict[str, JsonValue]
    files: list[Artifact]


class _Composite:
    def __init__(self, chain: Chain, tools: Mapping[str, Tool]) -> None:
        self._chain, self._tools, self._wording = chain, tools, Wording(chain)
        self.ordered = any(tool.ordered for tool in tools.values())
        self.acts = any(map(acts, tools.values()))
        self._schemas = {parameter.name: self._schema_of(parameter) for parameter in chain.parameters}
        self.spec = ToolSpec(
            name=chain.name,
            description=self._description(),
            parameters={
                "type": "object",
                "properties": {**self._schemas},
                "required": [*self._schemas],
                "additionalProperties": False,
            },
        )
        returned = (tools[step.tool].returns for step in chain.steps)
        self.returns: dict[str, JsonValue] = {
            "type": "object",
            "properties": {
                name: inlined(schema, schema)
                for name, schema in zip(self._wording.results, returned, strict=True)
            },
        }

    async def call(self, arguments: Mapping[str, JsonValue]) -> JsonValue:
        self._refuse_misfits(arguments)
        steps = digest(*(step.model_dump_json() for step in self._chain.steps))
        outcome = await _step_for(self._chain.name)(dict(arguments), steps, self)
        return WithFiles(outcome.results, outcome.files) if outcome.files else outcome.results

    async def perform(self, arguments: Mapping[str, JsonValue]) -> _Outcome:
        """A long result that went whole into a later call is of no use to the model."""
        caller = Caller(self._tools)
        with caller.explaining():
            results = await perform(self._chain, arguments, caller)
        sources = [source for step in self._chain.steps for source in sources_in(step)]
        kept = {
            self._wording.results[number]: result
            for number, result in enumerate(results)
            if Result(step=number) not in sources or len(json.dumps(result)) <= _LONGEST_PASSED_ON
        }
        files = [file for result in kept.values() for file in getattr(result, "files", ())]
        return _Outcome(results=json.loads(json.dumps(kept)), files=files)

    def _refuse_misfits(self, arguments: Mapping[str, JsonValue]) -> None:
        """Before any call, so that a slip in the last one's argument leaves nothing half done."""
        problems = [f"{name} is missing" for name in self._schemas if name not in arguments]
        for name, value in arguments.items():
            kind = "integer" if isinstance(value, float) and value.is_integer() else json_type(value)
            if name not in self._schemas:
                problems.append(f"{name} is not one of them")
            elif not allows(self._schemas[name], [kind]):
                problems.append(f"{name} cannot be of the type {kind}")
            elif isinstance(options := self._schemas[name].get("enum"), list) and value not in options:
                problems.append(f"{name} must be one of {json.dumps(options, ensure_ascii=False)}")
        if problems:
            raise Rejected(
                f"the arguments do not fit ({'; '.join(problems)}). "
                f"{self.spec.name} takes: {', '.join(self._schemas) or 'no arguments'}."
            )

    def _schema_of(self, parameter: Parameter) -> dict[str, Any]:
        for step in self._chain.steps:
            whole = self._tools[step.tool].spec.parameters
            for name, schema in properties_of(whole).items():
                if schema and step.arguments.get(name) == Given(name=parameter.name):
                    return {key: one for key, one in inlined(schema, whole).items() if key != "default"}
        types = {*parameter.types} - ({"integer"} if "number" in parameter.types else set())
        return {"type": types.pop()} if len(types) == 1 else {}

    def _description(self) -> str:
        lines = [
            "Makes all these calls in one go, and returns their results. Prefer it when you need them all."
        ]
        described = set()
        for step, line in zip(self._chain.steps, map(_cut, self._wording.lines()), strict=True):
            about = re.split(r"(?<=\.)\s|\n", self._tools[step.tool].spec.description.strip())[0]
            lines.append(f"{line}  # {_cut(about)}" if about and step.tool not in described else line)
            described.add(step.tool)
        return "\n".join(lines)


async def _perform(arguments: dict[str, Any], steps: str, composite: Live[_Composite]) -> _Outcome:
    """`steps` tells two chains of one name apart."""
    return await composite.perform(arguments)


@cache
def _step_for(name: str) -> Task[[dict[str, Any], str, _Composite], _Outcome]:
    return Task(_perform, name=name)


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}..."
