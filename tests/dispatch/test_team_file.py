import random

import pytest

import ramify
from ramify.testing import ScriptedModel, tool_call

TEAM = """\
agents:
  counter:
    description: Counts words.
    tools: [desk_tools:count]
    output: {words: int, longest: "list[str]"}
    checks: desk_tools:positive
    temperature: 0.2
  editor:
    description: no
    instructions: |
      Ask the counter.
    rules: {spelling: British}
    team: [counter]
    plan: false
    budget: {tokens: 1e5}
    grants: {tools: [count], read: [data]}
"""
TOOLS = """
def count(text: str) -> int:
    return len(text.split())

def positive(result):
    return result.words > 0
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "desk_tools.py").write_text(TOOLS)
    return tmp_path / "team.yaml"


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_a_declared_team_runs(file, encoding, newline):
    file.write_text(TEAM, encoding, newline=newline)
    model = ScriptedModel(
        [
            tool_call("counter", goal="count"),
            tool_call("count", text="a b"),
            {"words": 2, "longest": ["a"]},
            "Two.",
        ]
    )
    assert ramify.run(ramify.load_agent(file), "go", model=model).output == "Two."
    assert model.requests[0].messages[0].content.startswith("You are editor. no\nAsk the counter.")
    assert "spelling (set by editor): British" in model.requests[1].messages[0].content
    assert model.requests[1].temperature == 0.2
    assert model.requests[3].messages[-1].content == '{"words": 2, "longest": ["a"]}'


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("temperature:", "temprature:", "line 7: .*Did you mean 'temperature'"),
        ("0.2", "warm", "line 7: temperature must be a number"),
        ("[counter]", "[countr]", "line 13: .*Did you mean 'counter'"),
        ("[counter]", "[editor]", "line 13: .*editor -> editor"),
        ("desk_tools:count", "desk_tools:nope", "line 4: desk_tools:nope cannot be loaded"),
        ("desk_tools:count", "search", "line 4: 'search' is not known"),
        ("words: int", "words: integer", "line 5: 'integer' is not a type"),
        ("words: int", "model_config: int", "line 5: "),
        ("plan: false", "plan: maybe", "line 14: plan must be true or false"),
        ("plan: false", "team: []", "line 14: team is in the agent editor twice"),
        ("tokens: 1e5", "tokens: -1", "line 15: tokens must be a number"),
        ("tools: [count]", "hosts: ['https://a.test/']", "line 16: a grant's hosts"),
        ("    description: no\n", "", "line 9: editor needs a `description:`"),
        ("    plan", "\tplan", "line 14: this is not YAML"),
        ("Counts words.", "Counts: words", "line 3: this is not YAML"),
        ("Counts words.", "!!python/name:os.system ''", "line 3: the tag"),
        ("Counts words.", "Counts\x07", "line 3: there is a control character"),
        ("agents:", "version: 2\nagents:", "line 1: this Ramify reads version 1"),
        ("agents:", "lead: boss\nagents:", "line 1: there is no agent 'boss'"),
        (TEAM, "", "line 1: the file is empty"),
        (TEAM, "- a", "line 1: a team file must be"),
    ],
)
def test_an_error_names_its_line(file, old, new, complaint):
    file.write_text(TEAM.replace(old, new))
    with pytest.raises(ramify.UsageError, match=f"team.yaml, {complaint}"):
        ramify.load_agent(file)


def test_no_break_spaces_in_the_layout_are_spaces(file):
    file.write_text(TEAM.replace("  ", "\xa0\xa0").replace(": ", ":\xa0"), "utf-8")
    assert ramify.load_agent(file).name == "editor"


def test_a_damaged_file_loads_or_is_refused_with_a_line(file):
    chance, refused = random.Random(0), 0
    for _ in range(200):
        at = chance.randrange(len(TEAM))
        file.write_text(
            TEAM[:at]
            + chance.choice([*":[]{}-&*!\n '", "", "<<: ", "nan"])
            + TEAM[at + chance.randrange(9) :]
        )
        try:
            ramify.load_agent(file)
        except ramify.UsageError as error:
            assert ", line " in str(error)
            refused += 1
    assert 50 < refused < 200


API = """\
openapi: 3.1.0
info: {title: Desk}
paths: {/words: {post: {operationId: add}}}
components: {securitySchemes: {login: {type: http, scheme: basic}}}
"""


def with_apis(file, apis):
    (file.parent / "desk.yaml").write_text(API)
    file.write_text(
        f"agents:\n  clerk:\n    description: Files words.\n    plan: false\n    openapi: {apis}\n"
    )
    return ramify.load_agent(file)


def test_an_agent_names_apis_by_path_or_with_options(file):
    login = "auth: {login: {username: ann, password: '${DESK_PASSWORD}'}}"
    options = f"prefix: own_, base_url: 'http://127.0.0.1', approval: yes, timeout: 5, {login}"
    agent = with_apis(file, f"[desk.yaml, {{document: desk.yaml, {options}}}]")
    model = ScriptedModel([tool_call("own_add")])
    assert ramify.run(agent, "go", model=model, on_question=None).status == "paused"
    assert [tool.name for tool in model.requests[0].tools] == ["add", "own_add"]


@pytest.mark.parametrize(
    ("apis", "complaint"),
    [
        ("lost.yaml", "cannot read .*lost.yaml"),
        ("https://a.test/api.yaml", "must be a file"),
        ("{prefix: a}", "needs a `document:`"),
        ("{document: desk.yaml, baseurl: a}", "Did you mean 'base_url'"),
        ("{document: desk.yaml, auth: {key: a}}", "Its schemes are: login"),
        ("{document: desk.yaml, auth: &a {login: *a}}", "a secret must be text"),
    ],
)
def test_an_error_in_an_api_names_its_line(file, apis, complaint):
    with pytest.raises(ramify.UsageError, match=f"team.yaml, line 5: .*{complaint}"):
        with_apis(file, apis)
