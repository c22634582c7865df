import copy
import json
import random
import re
from types import SimpleNamespace

import pytest
from jsonschema import Draft202012Validator

import ramify
from ramify.agents.planning.grammar import grammar_for
from ramify.agents.planning.signatures import python_name, signature
from ramify.tools.openapi.document import api_from, is_openapi, read_api

YAML = """\
openapi: 3.0.3
info: {title: Café lamps, version: 2024-01-01}
x-paging: &paging {in: query, schema: {type: integer}}
paths:
  /lamps/{id}:
    parameters:
      - {name: id, in: path, schema: {type: integer}}
      - {<<: *paging, name: page}
    get:
      summary: Read a lamp
      tags: [lamps]
      parameters:
        - {name: on, in: query, required: yes, schema: {type: string, enum: [on, no, 010, 12:30, 1]}}
        - {name: page, in: query, schema: {type: string, default: 2024-01-01T10:00:00Z}}
      responses:
        200:
          content:
            application/json: {schema: {properties: {404: {type: boolean, description: Lost.}}}}
"""


def to(name):
    return {"$ref": f"#/components/schemas/{name}"}


def taking(schema, **named):
    body = {"required": True, "content": {"application/json": {"schema": {"properties": {"x": schema}}}}}
    result = {"200": {"content": {"application/json": {"schema": schema}}}}
    post = {"requestBody": body, "responses": result}
    return {"openapi": "3.0.3", "paths": {"/a": {"post": post}}, "components": {"schemas": named}}


def assert_sound(operation):
    for schema in (operation.spec.parameters, operation.full_schema(), operation.returns):
        Draft202012Validator.check_schema(schema)
        used = re.findall(r'"\$ref": "#/\$defs/([^"]*)"', json.dumps(schema, allow_nan=False))
        assert set(used) <= schema.get("$defs", {}).keys()
    tool = SimpleNamespace(spec=operation.spec, returns=operation.returns, ordered=True)
    assert signature(tool) and grammar_for({"tool": tool}, optional=False)


def only(document):
    [operation] = api_from(document).operations
    assert_sound(operation)
    return operation


@pytest.mark.parametrize(
    ("encoding", "newline", "space"),
    [("utf-8", "\n", " "), ("utf-8-sig", "\r\n", " "), ("utf-16", "\r\n", " "), ("utf-8", "\n", "\xa0")],
)
def test_yaml_is_read_as_its_author_meant(tmp_path, encoding, newline, space):
    (file := tmp_path / "api.yaml").write_text(YAML.replace("  ", space * 2), encoding, newline=newline)
    api = read_api(file)
    [lamp] = api.operations
    assert (api.title, lamp.method, lamp.path, lamp.tags) == ("Café lamps", "GET", "/lamps/{id}", ["lamps"])
    assert (lamp.spec.name, lamp.spec.description) == ("get_lamps_by_id", "Read a lamp.")
    assert lamp.spec.parameters == {
        "type": "object",
        "properties": {
            "id": {"type": "integer"},
            "page": {"type": "string", "default": "2024-01-01T10:00:00Z"},
            "on": {"type": "string", "enum": ["on", "no", "010", "12:30", "1"]},
        },
        "required": ["id", "on"],
        "additionalProperties": False,
    }
    assert lamp.returns == {"type": "object", "properties": {"404": {"type": "boolean"}}}


def test_json_may_have_comments_and_half_an_emoji(tmp_path):
    text = '// ours\n{"swagger": "2.0", "paths": {"/a": {"get": {"summary": "A \\ud83d"},}}}'
    (file := tmp_path / "api.json").write_text(text)
    assert read_api(file).operations[0].spec.description == "A ?."


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "not an OpenAPI document"),
        ("openapi: 3.0.0\npaths: {}", "no operation"),
        ("swagger: '1.2'", "version is '1.2'"),
        ("openapi: 3.0.0\n\tpaths: {}", "line 2: this is not YAML"),
        ('{"openapi": "3.0.0",\n "paths": {', "line 2: this is not JSON"),
        ("a: b\nc: \x07", "line 2: there is a control character"),
        ("a: b\n---\nc: d", "several YAML documents"),
        ("a: &a [*a]", "before its anchor is complete"),
        pytest.param(BOMB, "aliases repeat", id="aliases"),
        pytest.param("a: " + "[" * 100_000, "nest", id="deep YAML"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep JSON"),
        ("openapi: 3.0.0\npaths: {/a: {$ref: '#/paths/~1a'}}", "only to itself"),
        ("openapi: 3.0.0\npaths: {/a: {get: {parameters: [$ref: '#/x']}}}", "leads nowhere"),
        ("openapi: 3.0.0\npaths: {$ref: lost.yaml}", "'lost.yaml', which is missing"),
        ("openapi: 3.0.0\npaths: {$ref: ../other.yaml}", "outside its folder"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, complaint):
    (file := tmp_path / "api.yaml").write_text(text)
    with pytest.raises(ramify.UsageError, match=f"api.yaml.*{complaint}"):
        read_api(file)


def test_what_is_a_document():
    candidates = [{"openapi": "3.1.0"}, {"swagger": 2.0}, {"openapi": {}}, ["openapi"], None]
    assert list(map(is_openapi, candidates)) == [True, True, False, False, False]


def test_a_reference_starts_from_the_file_that_holds_it(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/a b.yaml").write_text("A: {properties: {b: {$ref: '#/B'}}}\nB: {$ref: c.json}")
    (tmp_path / "parts/c.json").write_text('{"items": {"$ref": "../api.json#/components/schemas/D"}}')
    (file := tmp_path / "api.json").write_text(
        json.dumps(taking({"$ref": "parts/a%20b.yaml#/A"}, D={"type": "integer"}))
    )
    api = read_api(file)
    inner = api.operations[0].spec.parameters["properties"]["x"]["properties"]
    assert inner == {"b": {"type": "array", "items": {"type": "integer"}}}
    (tmp_path / "parts/c.json").write_text("{}")
    assert read_api(file).digest != api.digest


def test_a_reference_to_the_network_is_not_fetched(server):
    api = api_from(taking({"$ref": f"{server.url}/x.json"}))
    assert api.operations[0].spec.parameters["properties"] == {"x": {}}
    assert "is not fetched" in api.warnings[0]
    assert not server.requests


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (
            {"type": "string", "enum": ["a"], "nullable": True},
            {"type": ["string", "null"], "enum": ["a", None]},
        ),
        ({"allOf": [to("Id")], "nullable": True}, {"type": ["integer", "null"]}),
        ({"minimum": 1, "exclusiveMinimum": True, "exclusiveMaximum": False}, {"exclusiveMinimum": 1}),
        ({"type": "file"}, {"type": "string", "format": "binary"}),
        ({"type": "text", "pattern": "(?<a>[", "required": True, "minLength": -1}, {}),
        ({"type": "integer", "format": "int32", "title": "X", "example": 1, "x-a": 1}, {"type": "integer"}),
        ({"description": "See <b>the</b>\n [guide](https://a.test)."}, {"description": "See the guide."}),
        ({"oneOf": [{"const": 1, "title": "LOW"}, {"const": 2}]}, {"enum": [1, 2], "description": "1=LOW"}),
        (to("Loop"), {}),
        (
            {"allOf": [{"properties": {"id": to("Made"), "title": to("Id")}}, {"required": ["id", "title"]}]},
            {"type": "object", "properties": {"title": {"type": "integer"}}, "required": ["title"]},
        ),
    ],
)
def test_a_schema_becomes_compact_json_schema(written, shown):
    document = taking(written, Id={"type": "integer"}, Made={"readOnly": True}, Loop=to("Loop"))
    assert only(document).spec.parameters["properties"]["x"] == shown


def test_a_circular_schema_is_kept_as_a_definition():
    tree = {"properties": {"size": {"type": "integer"}, "parts": {"items": to("Tree")}}}
    schema = only(taking(to("Tree"), Tree=tree, Unused={})).spec.parameters
    assert list(schema["$defs"]) == ["Tree"]
    fits = Draft202012Validator(schema).is_valid
    assert [fits({"x": {"parts": [{"parts": [{"size": size}]}]}}) for size in (1, "1")] == [True, False]


@pytest.mark.parametrize("start", ["Pet", "Cat"])
def test_subtypes_may_extend_the_parent_that_lists_them(start):
    pet = {"required": ["name"], "oneOf": [to("Cat"), to("Dog")]}
    cat, dog = ({"allOf": [to("Pet"), {"required": [sound]}]} for sound in ("purr", "bark"))
    fits = Draft202012Validator(only(taking(to(start), Pet=pet, Cat=cat, Dog=dog)).full_schema()).is_valid
    pets = [{"name": 1, "purr": 1}, {"name": 1}, {"purr": 1}]
    assert [fits({"x": one}) for one in pets] == [True, False, False]


@pytest.mark.parametrize("beside", [{}, {"required": ["a"]}])
def test_a_vast_schema_is_shown_in_part_and_checked_in_full(beside):
    levels = {
        f"L{n}": {"properties": {k: to(f"L{n + 1}") | beside for k in "abcdefghijklmnop"}} for n in range(30)
    }
    operation = only(taking(to("L0"), **levels, L30={"type": "integer"}))
    assert len(json.dumps(operation.spec.parameters)) < 15_000
    assert len(json.dumps(operation.returns)) < 4_000
    assert "integer" in json.dumps(operation.full_schema())
    assert "integer" not in json.dumps(operation.spec.parameters)


def test_names_are_safe_and_distinct_even_in_python():
    ids = ["a.b", "a-b", "a_b", "a b", "列出", "2fa", "x" * 80, "x" * 81, "if", "if_", None]
    paths = {f"/p{n}": {"get": {"operationId": name}} for n, name in enumerate(ids)}
    names = [one.spec.name for one in api_from({"openapi": "3.1.0", "paths": paths}).operations]
    assert len(set(map(python_name, names))) == len(ids)
    assert all(re.fullmatch(r"[A-Za-z_][\w-]{0,63}", name, re.ASCII) for name in names)
    assert (names[0], names[4]) == ("a_b", "get_p4")


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def test_a_damaged_document_gives_sound_tools_or_is_refused():
    whole = taking(
        {
            "anyOf": [
                to("A"),
                {"type": "string", "enum": ["a"], "pattern": "a", "default": "a", "format": "date"},
            ]
        },
        A={"allOf": [to("B"), {"properties": {"a": to("A")}, "required": ["a"]}], "nullable": True},
        B={
            "type": "object",
            "properties": {"a": {"items": to("B"), "maximum": 3}},
            "additionalProperties": {},
        },
    )
    whole |= {
        "security": [{"k": []}],
        "servers": [{"url": "https://{h}", "variables": {"h": {"default": "a"}}}],
    }
    whole["components"]["securitySchemes"] = {"k": {"type": "apiKey", "in": "query", "name": "k"}}
    whole["paths"]["/a"]["parameters"] = [{"name": "q", "in": "query", "style": "form", "schema": to("B")}]
    junk = [
        None,
        True,
        -1,
        1.5,
        float("inf"),
        "",
        "object",
        [],
        [None],
        [[]],
        {},
        {"a": 1},
        to("A"),
        {"$ref": "#"},
    ]
    chance, loaded = random.Random(0), 0
    for _ in range(250):
        document = copy.deepcopy(whole)
        for node, key in chance.sample(list(places(document)), 3):
            node[key] = chance.choice(junk)
        try:
            operations = api_from(document).operations
        except ramify.UsageError:
            continue
        loaded += 1
        for operation in operations:
            assert_sound(operation)
    assert 150 < loaded < 250
