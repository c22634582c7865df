import asyncio
import shutil

import pytest

import ramify
from ramify.folders import cache_folder
from ramify.recall import index
from ramify.testing import ScriptedModel, tool_call

done = []


@pytest.fixture(autouse=True)
def nothing_done():
    done.clear()


def filler(number, words=""):
    def function(size: int) -> int:
        return number * size

    function.__doc__ = f"Measures widget{number}. {words}"
    return ramify.tool(name=f"widget{number}")(function)


@ramify.tool
def get_weather(city: str) -> str:
    """The forecast of rain."""
    done.append("weather")
    return f"Wet in {city}"


@ramify.tool(effect="once", approval=True)
def send_mail(to: str) -> str:
    """Posts a letter."""
    done.append(to)
    return "sent"


@ramify.tool(effect="idempotent")
async def paint_fence(colour: str) -> str:
    """Paints the fence."""
    await asyncio.sleep(0.02)
    done.append("painted")
    return colour


MANY = [*map(filler, range(60)), get_weather, send_mail, paint_fence]
clerk = ramify.Agent("clerk", "Helps.", tools=MANY)
planner = ramify.Agent("planner", "Plans.", tools=MANY, plan=True)


def offered(request):
    return [tool.name for tool in request.tools]


def test_tools_that_fit_are_all_offered_and_nothing_is_searched():
    model = ScriptedModel(["ok"])
    run = ramify.run(ramify.Agent("few", "Helps.", tools=MANY[:40]), "Will it rain?", model=model)
    assert offered(model.requests[0]) == [f"widget{number}" for number in range(40)]
    assert [node.kind for node in run.tree.walk()] == ["task", "model"]


def test_tools_that_take_too_much_of_the_context_are_searched():
    wordy = ramify.Agent("wordy", "Helps.", tools=[filler(number, "So. " * 300) for number in range(12)])
    small, large = ScriptedModel(["ok"], context_tokens=4096), ScriptedModel(["ok"])
    for model in (small, large):
        ramify.run(wordy, "Measure widget7.", model=model)
    assert (offered(small.requests[0])[0], offered(small.requests[0])[-1]) == ("widget7", "use_tool")
    assert sum(len(tool.model_dump_json()) for tool in small.requests[0].tools[:-1]) <= 4096
    assert len(large.requests[0].tools) == 12


def test_the_goal_brings_its_tools_and_a_search_brings_more():
    calls = [tool_call("use_tool", query="paint"), tool_call("paint_fence", colour="red")]
    model = ScriptedModel([*calls, "ok"])
    ramify.run(clerk, "Will it rain?", model=model)
    assert offered(model.requests[0]) == ["get_weather", "use_tool"]
    assert offered(model.requests[1]) == ["paint_fence", "get_weather", "use_tool"]
    assert "- paint_fence: Paints the fence." in model.requests[1].messages[-1].content
    assert done == ["painted"]


def test_the_offer_stays_short_however_much_is_found():
    searches = [
        tool_call("use_tool", query=f"widget{n} widget{n + 1} widget{n + 2}") for n in range(0, 30, 3)
    ]
    model = ScriptedModel([*searches, "ok"])
    ramify.run(clerk, "Go.", model=model)
    assert len(model.requests[-1].tools) == 16
    assert {"widget27", "widget28", "widget29"} == set(offered(model.requests[-1])[:3])


def test_bad_searches_and_bad_arguments_are_explained():
    calls = [
        tool_call("use_tool"),
        tool_call("use_tool", query="zzz"),
        tool_call("use_tool", query="widget3", arguments={"length": 2}),
        tool_call("use_tool", query="widget3", arguments={"size": 2}),
    ]
    model = ScriptedModel([*calls, "ok"])
    ramify.run(clerk, "Go.", model=model)
    empty, nothing, wrong, right = (request.messages[-1].content for request in model.requests[1:])
    assert "takes a query" in empty
    assert nothing.startswith("No tool was found")
    assert "widget3 takes: size" in wrong
    assert right == "6"


def test_what_is_not_granted_is_neither_found_nor_called():
    agent = ramify.Agent("held", "Helps.", tools=MANY, grants=ramify.Grants(tools=["widget*"]))
    ramify.run(ramify.Agent("held", "Helps.", tools=MANY), "Rain?", model=ScriptedModel(["ok"]))
    model = ScriptedModel([tool_call("use_tool", query="get_weather", arguments={"city": "Oslo"}), "ok"])
    ramify.run(agent, "Will it rain?", model=model)
    assert [offered(request) for request in model.requests] == [["use_tool"], ["use_tool"]]
    assert done == []


def test_effects_keep_their_order_through_it():
    paint = tool_call("use_tool", query="paint_fence", arguments={"colour": "red"})
    ramify.run(clerk, "Rain?", model=ScriptedModel([[paint, tool_call("get_weather", city="Oslo")], "ok"]))
    assert done == ["painted", "weather"]


def test_approval_and_once_hold_and_a_resume_needs_no_index(monkeypatch):
    mail = tool_call("use_tool", query="send_mail", arguments={"to": "Ada"})
    model = ScriptedModel(
        [tool_call("use_tool", query="letter"), mail, tool_call("send_mail", to="Ada"), "ok"]
    )
    paused = ramify.run(clerk, "Will it rain?", model=model, on_question=None)
    assert (paused.status, done) == ("paused", [])
    shutil.rmtree(cache_folder(), ignore_errors=True)
    monkeypatch.delattr(index.Index, "scores")
    assert ramify.resume(paused.id, clerk, model=model, answer="y", on_question=None).output == "ok"
    assert done == ["Ada"]
    assert offered(model.requests[-1]) == ["send_mail", "get_weather", "use_tool"]


def test_a_plan_has_the_goals_tools_and_hands_on_a_step_that_needs_another():
    plan = '```python\nsky = get_weather("Oslo")\nanswer = use_tool(f"Paint it to suit {sky}")\n```'
    model = ScriptedModel([plan, tool_call("paint_fence", colour="grey"), "It is grey."])
    assert ramify.run(planner, "Check the forecast, and act.", model=model).output == "It is grey."
    prompt = model.requests[0].messages[0].content
    assert "get_weather(city: str)" in prompt
    assert "widget" not in prompt
    assert "Wet in Oslo" in model.requests[1].messages[-1].content
    assert done == ["weather", "painted"]


def test_a_large_team_is_searched_too():
    team = [ramify.Agent(f"expert{number}", f"Knows topic{number}.") for number in range(50)]
    model = ScriptedModel(['```python\nanswer = expert7("Explain")\n```', "Like so."])
    assert (
        ramify.run(ramify.Agent("lead", "Leads.", team=team), "Do topic7.", model=model).output == "Like so."
    )
    assert "expert8" not in model.requests[0].messages[0].content


def test_vectors_are_made_once(monkeypatch):
    import numpy as np

    from ramify.recall import search_models
    from ramify.recall.catalogue import own_tools

    class Counting:
        identity, texts = "counting", []

        def embed(self, texts):
            self.texts += texts
            return np.full((len(texts), 4), 0.5, np.float32)

    encoder = Counting()
    monkeypatch.setattr(search_models, "encoder", lambda *_: encoder)
    for tools in (MANY, [*MANY, filler(99)]):
        own_tools._index_of.cache_clear()
        ramify.run(ramify.Agent("clerk", "Helps.", tools=tools), "Rain?", model=ScriptedModel(["ok"]))
    assert len([text for text in encoder.texts if text != "Rain?"]) == len(MANY) + 1


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("RAMIFY_CACHE", str(tmp_path / "file"))
    model = ScriptedModel(["ok"])
    ramify.run(clerk, "Will it rain?", model=model)
    assert offered(model.requests[0]) == ["get_weather", "use_tool"]
