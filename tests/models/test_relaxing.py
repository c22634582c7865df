"""Schemas that llama.cpp's grammar compiler refuses, and several schemas in one grammar."""

import json
import random
from typing import Annotated, Literal

import pytest
from jsonschema import Draft202012Validator
from pydantic import BaseModel, Field, HttpUrl

from ramify.models.local.compiler import allows, compiles
from ramify.models.local.relaxing import holdable, outline
from ramify.models.local.shapes import constrain
from ramify.models.outputs import output_format
from ramify.models.protocol import Message, Request, ToolSpec

TEXT, NUMBER = {"type": "string", "maxLength": 9}, {"type": "integer"}
DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}


def record(**fields):
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def request(*schemas, answer=None):
    tools = [ToolSpec(name=f"t{n}", description="", parameters=one) for n, one in enumerate(schemas)]
    return Request(messages=[Message(role="user", content="Go.")], tools=tools, output_schema=answer)


def fits(schema, value):
    assert compiles(schema)
    return allows(schema, json.dumps(value), whole=True)


def call(number, **arguments):
    return {"tool": f"t{number}", "arguments": arguments}


@pytest.mark.parametrize(
    ("kept", "refused"),
    [
        ({"type": "array", "items": TEXT}, {"uniqueItems": True}),
        ({"type": "array"}, {"contains": TEXT}),
        ({"type": "object", "properties": {"a": TEXT}}, {"minProperties": 1}),
        ({"type": "object"}, {"propertyNames": TEXT, "if": {}, "then": {}, "dependentRequired": {}}),
        *[(TEXT, {"format": name}) for name in ("uri", "byte", "binary")],
        *[(TEXT, {"pattern": one}) for one in ("^(?!a)", "(?<=a)b", r"\ba", r"(a)\1", "[")],
        *[(TEXT, {"$ref": one}) for one in ("#/$defs/Gone", "other.json", "#gone", 7)],
        (TEXT, {"not": {"const": "a"}, "$schema": "https://example.invalid/own", "required": True}),
        (TEXT, {"enum": []}),
        ({"minimum": 1}, {"type": "int"}),
        ({"type": "integer", "minimum": 5}, {"maximum": 1}),
        ({"type": "number", "minimum": 0}, {"maximum": 1e308, "default": float("inf")}),
    ],
)
def test_only_what_cannot_be_compiled_is_left_out(kept, refused):
    other = {"type": "string", "pattern": "^a+$", "format": "hostname"}
    schema = record(x=kept | refused, pattern=other)
    assert not compiles(schema)
    assert holdable(schema) == record(x=kept, pattern=other)


def test_a_fault_in_a_definition_costs_no_reference_to_it():
    def schema(**fault):
        definitions = {"Inner": record(a=TEXT | fault), "Outer": record(b={"$ref": "#/$defs/Inner"})}
        return {"$defs": definitions, **record(c={"$ref": "#/$defs/Outer"})}

    assert holdable(schema(**{"$ref": "#/$defs/Gone"})) == schema()


def test_fields_and_values_that_are_named_like_keywords_stay():
    kept = record(uniqueItems={"const": {"format": "uri", "$ref": "#/gone"}}, oneOf=TEXT)
    assert holdable(kept | {"not": {}}) == kept


def test_a_field_whose_schema_is_none_takes_any_value():
    assert holdable(record(a="string", b=NUMBER)) == record(a={}, b=NUMBER)


def test_many_faults_cost_no_other_limit():
    fields = {f"f{n}": TEXT for n in range(300)}
    faulty = {name: TEXT | {"format": "uri"} for name in fields}
    assert holdable(record(**faulty)) == record(**fields)


class Cat(BaseModel):
    kind: Literal["cat"]


class Dog(BaseModel):
    kind: Literal["dog"]


class Owner(BaseModel):
    tags: set[int]
    site: HttpUrl
    pet: Annotated[Cat | Dog, Field(discriminator="kind")]


def test_pydantics_sets_urls_and_unions_are_held_and_the_prompt_keeps_their_limits():
    [_, prompt], schema = constrain(request(answer=output_format(Owner).schema))
    owner = {"tags": [1], "site": "https://a.test", "pet": {"kind": "dog"}}
    assert fits(schema, owner)
    for wrong in ({"tags": ["a"]}, {"site": ""}, {"pet": {"kind": "cow"}}):
        assert not fits(schema, owner | wrong)
    assert '"uniqueItems":true' in prompt.content


def test_schemas_that_compile_reach_the_engine_as_they_are():
    shared = {"$defs": {"N": NUMBER}, **record(a={"$ref": "#/$defs/N"}, b={"oneOf": [TEXT, NUMBER]})}
    assert constrain(request(answer=shared))[1] == shared
    forms = [record(tool={"const": name}, arguments=shared) for name in ("t0", "t1")]
    expected = {"$defs": {"N": NUMBER}, "anyOf": [*forms, record(answer=shared)]}
    assert json.dumps(constrain(request(shared, shared, answer=shared))[1]) == json.dumps(expected)


@pytest.mark.parametrize("more", [{}, DRAFT_7, {"$id": "https://a.test/input"}, {"$id": "input"}])
def test_definitions_of_one_name_stay_apart(more):
    def taking(leaf, name="a"):
        definitions = {"Item": {"type": "array", "items": {"$ref": "#/$defs/Leaf"}}, "Leaf": leaf}
        return {**more, "$defs": definitions, **record(**{name: {"$ref": "#/$defs/Item"}})}

    _, schema = constrain(request(taking(TEXT), taking(NUMBER), answer=taking({"type": "null"}, "value")))
    for value, expected in (
        ("a", [True, False, False]),
        (1, [False, True, False]),
        (None, [False, False, True]),
    ):
        replies = [call(0, a=[value]), call(1, a=[value]), {"answer": [value]}]
        assert [fits(schema, reply) for reply in replies] == expected


@pytest.mark.parametrize("more", [{}, DRAFT_7])
@pytest.mark.parametrize(
    ("reference", "good"),
    [("#/properties/a", 1), ("#/definitions/N", 1), ("#", {"a": 1, "b": None})],
)
def test_a_reference_starts_at_the_root_of_its_own_tool(reference, good, more):
    fields = record(a=NUMBER, b={"anyOf": [{"$ref": reference}, {"type": "null"}]})
    _, schema = constrain(request({**more, "definitions": {"N": NUMBER}, **fields}))
    assert fits(schema, call(0, a=1, b=good))
    assert not fits(schema, call(0, a=1, b={"answer": "x"}))


def test_a_wrapped_answer_may_refer_to_itself():
    nested = record(value={"type": "array", "items": {"$ref": "#/properties/value"}})
    _, schema = constrain(request(record(), answer=nested))
    assert (fits(schema, {"answer": [[]]}), fits(schema, {"answer": [1]})) == (True, False)


def test_a_dangling_reference_does_not_take_another_tools_definition():
    dangling = record(a={"$ref": "#/$defs/N"})
    _, schema = constrain(request(dangling | {"$defs": {"N": NUMBER}}, dangling))
    assert (fits(schema, call(0, a="x")), fits(schema, call(1, a="x"))) == (False, True)


LIMITS = [
    *({"type": kind} for kind in ("string", "integer", "array", "object", ["object", "null"])),
    *({"pattern": one} for one in ("a", "(?!b)a", r"\ba")),
    {"format": "uri"},
    {"uniqueItems": True},
    {"minProperties": 1},
    {"additionalProperties": False},
    {"patternProperties": {"^a": {}, "^ab?": {}}, "additionalProperties": False},
    {"required": ["a"]},
    {"minimum": 2},
    {"maximum": 1},
    {"enum": ["a", 1, None]},
    {"$ref": "#/$defs/D"},
]
VALUES = [None, 1, 3, "a", "b", [], [1], ["a", 1], {}, {"a": 1}, {"a": "a"}, {"ab": []}, {"a": {"a": 3}}]


def random_schema(rng, depth, limits=LIMITS):
    schema = {key: value for one in rng.sample(limits, rng.randrange(4)) for key, value in one.items()}
    for key in rng.sample(
        ["properties", "items", "not", "oneOf", "anyOf", "allOf"], rng.randrange(depth + 1)
    ):
        one, other = (random_schema(rng, depth - 1, limits) for _ in range(2))
        schema[key] = {"a": one} if key == "properties" else [one, other] if key.endswith("Of") else one
    return schema


def test_a_relaxed_schema_compiles_and_allows_all_that_the_schema_does():
    rng, relaxed = random.Random(0), 0
    for _ in range(150):
        schema = random_schema(rng, 2) | {"$defs": {"D": random_schema(rng, 1, LIMITS[:-1])}}
        relaxed += not compiles(schema)
        valid = list(filter(Draft202012Validator(schema).is_valid, VALUES))
        for looser in (holdable(schema), outline(schema, choices=False)):
            assert compiles(looser), schema
            assert all(map(Draft202012Validator(looser).is_valid, valid)), schema
    assert relaxed > 50


@pytest.mark.parametrize(
    ("text", "as_a_start", "as_a_whole"),
    [("", True, False), ('{"a": "é', True, False), ('{ "a":"é"}', True, True), ("Sure", False, False)],
)
def test_a_reply_that_left_its_shape_is_told_from_one_that_was_cut(text, as_a_start, as_a_whole):
    assert [allows(record(a=TEXT), text, whole=whole) for whole in (False, True)] == [as_a_start, as_a_whole]
