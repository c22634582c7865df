import json
import shutil
from pathlib import Path

import pytest

import ramify
from ramify.folders import cache_folder
from ramify.journal.events import Noted
from ramify.recipes.pipelines import (
    Ask,
    Contract,
    Pipeline,
    Step,
    Unanswered,
    completed,
    read_pipeline,
    run_pipeline,
    write_pipeline,
)
from ramify.recipes.pipelines.workshop import opened
from ramify.testing import ScriptedModel

REVIEWS = 'id,body\n1,good tea\n2,"bad ""cup"""\n3,\n4,good tea\n5,good Assam  Gold\n'
ABOUT = {"table": "reviews", "column": "body"}
MOOD = Ask(kind="classify", question="How do they feel?", into="mood", options=["good", "bad"], **ABOUT)
MOODS = ["good", "bad", None, "good", "good"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "reviews.csv").write_text(REVIEWS)
    return tmp_path


def pipeline_of(folder, ask):
    steps = [Step(name="read", ask=ask, rows="same")]
    return Pipeline(inputs=[str(folder / "reviews.csv")], sources={"reviews": Contract()}, steps=steps)


@ramify.task
async def running(folder: str, pipeline: Pipeline | None) -> ramify.Answer:
    recipe = Path(folder, "out", "recipe.toml")
    return await run_pipeline(
        pipeline or read_pipeline(recipe), recipe, recipe.parent, with_recipe=bool(pipeline)
    )


def run(folder, ask, model, **options):
    """With no ask, it runs the recipe that an earlier run left."""
    return ramify.run(running, str(folder), ask and pipeline_of(folder, ask), model=model, **options).output


def last_column(answer):
    return [row[-1] for row in answer.table.rows]


def small(replies=(), **settings):
    def choice(messages, options):
        return options[0] if "good" in messages[-1].content else options[1]

    return ScriptedModel(replies, choices=choice, context_tokens=8192, **settings)


def in_a_batch(request):
    lines = map(json.loads, request.messages[-1].content.split("\n"))
    return [{"n": line["n"], "answer": line["text"].split()[0]} for line in lines]


def test_a_small_model_is_asked_once_for_each_value_after_one_prefix(folder):
    model, events = small(price=0.001), []
    answer = run(folder, MOOD, model, on_event=events.append)
    assert last_column(answer) == MOODS and len(model.questions) == 3
    assert len({(messages[0].content, messages[0].stable) for messages, _ in model.questions}) == 1
    estimate = next(event.text for event in events if isinstance(event, Noted))
    assert (
        estimate.startswith("Asking about 3 new values of reviews.body: 3 calls, about") and "$" in estimate
    )
    for name in ("README.md", "recipe.toml"):
        assert "needs a model for new rows" in (folder / "out" / name).read_text()


def test_answers_travel_with_the_recipe_and_only_new_values_need_a_model(folder, monkeypatch):
    run(folder, MOOD, small())
    shutil.rmtree(cache_folder())
    monkeypatch.setenv("RAMIFY_MODEL", "no such model")
    assert last_column(run(folder, None, None)) == MOODS
    file = folder / "out" / "steps" / "read.answers.toml"
    file.write_text(file.read_text().replace('"good tea" = "good"', '"good tea" = "bad"'))
    (folder / "reviews.csv").write_text(f"{REVIEWS}6,awful\n")
    model = small()
    assert last_column(run(folder, None, model)) == ["bad", "bad", None, "bad", "good", "bad"]
    assert len(model.questions) == 1 and run(folder, None, None).answered
    file.write_text(file.read_text().replace('= "bad"\n', '= "so-so"\n'))
    with pytest.raises(ramify.UsageError, match=r"answer 'so-so' .* Make it good or bad"):
        run(folder, None, None)


def test_a_changed_question_is_asked_anew(folder):
    run(folder, MOOD, small())
    recipe = folder / "out" / "recipe.toml"
    recipe.write_text(recipe.read_text().replace("How do they feel?", "How is it?"))
    assert run(folder, None, model := small()).answered and len(model.questions) == 3


def test_a_recipe_holds_no_answers_about_other_rows(folder):
    run(folder, MOOD, small())
    (folder / "reviews.csv").write_text("id,body\n1,good day\n2,good tea\n")
    run(folder, MOOD, small())
    written = read_pipeline(write_pipeline(pipeline_of(folder, MOOD), folder / "kept"))
    assert written.steps[0].answers == {"good day": "good", "good tea": "good"}


def test_a_filter_rejects_rows_with_their_reason(folder):
    answer = run(folder, Ask(kind="filter", question="Isn't it praise?", **ABOUT), small())
    assert [row[0] for row in answer.table.rows] == [1, 4, 5] and not answer.warnings
    assert (folder / "out" / "read_rejected.csv").read_text().splitlines()[1:] == [
        '2,"bad ""cup""",the answer was no: Isn\'t it praise?',
        "3,,body is empty",
    ]


@pytest.mark.parametrize(
    ("kind", "replies", "expected"),
    [
        ("text", ["mug", "assam gold", "tea"], ["tea", None, None, "tea", "Assam  Gold"]),
        ("text", ["cup", None, "tea " * 500], [None, "cup", None, None, None]),
        ("number", [2, None, 1.5], [1.5, 2, None, 1.5, None]),
        ("date", ["2025-02-30", "soon", "2025-02-03"], ["2025-02-03", None, None, "2025-02-03", None]),
    ],
)
def test_an_extraction_that_cannot_be_right_is_empty(folder, kind, replies, expected):
    by_value = dict(zip(['bad "cup"', "good Assam  Gold", "good tea"], replies, strict=True))
    model = small(lambda request: {"answer": by_value[request.messages[-1].content.removeprefix("Text: ")]})
    answer = run(folder, Ask(kind="extract", question="What?", type=kind, **ABOUT), model)
    assert (answer.table.columns[-1], last_column(answer)) == ("read", expected)


def test_a_larger_model_gets_batches_and_one_with_a_wrong_count_is_split(folder):
    moods = ["bad" if n % 3 else "good" for n in range(50)]
    (folder / "reviews.csv").write_text(
        "id,body\n" + "".join(f"{n},{one} {n}\n" for n, one in enumerate(moods))
    )
    model = ScriptedModel(lambda request: {"answers": in_a_batch(request)[:25][::-1]})
    assert last_column(run(folder, MOOD, model)) == moods
    assert sorted(len(in_a_batch(request)) for request in model.requests) == [10, 20, 20, 40]


def test_what_was_answered_before_a_failure_is_not_asked_again(folder):
    ask = Ask(kind="extract", question="What?", **ABOUT)

    def reply(request):
        return {"answer": "cup"} if request.messages[-1].content.startswith("Text: bad") else "I cannot say"

    with pytest.raises(ramify.ModelError, match="no usable answer"):
        run(folder, ask, ScriptedModel(reply))
    pipeline = pipeline_of(folder, ask)
    with opened(pipeline, folder / "recipe.toml") as builder, pytest.raises(Unanswered) as raised:
        builder.add_source("reviews", builder.database.tables[0])
        builder.build(pipeline.steps[0])
    assert (raised.value.ask, raised.value.values) == (ask, ["good Assam  Gold", "good tea"])


def test_too_much_to_read_is_refused_before_any_call(folder, monkeypatch):
    (folder / "reviews.csv").write_text("id,body\n" + "".join(f"{n},good {n}\n" for n in range(5000)))
    with pytest.raises(ramify.UsageError, match=r"5,000 new values.*limit for scripted is 200,000"):
        run(folder, MOOD, model := small())
    monkeypatch.setenv("RAMIFY_ASK_TOKENS", "100")
    with pytest.raises(ramify.UsageError, match="is 100"):
        run(folder, MOOD, ScriptedModel())
    (folder / "reviews.csv").write_text(f"id,body\n1,{'good ' * 2000}\n")
    assert "the limit is 8,000" in run(folder, MOOD, model).text and not model.questions


@pytest.mark.parametrize(
    ("change", "named"), [({"column": "text"}, "no column text"), ({"into": "ID"}, "already has")]
)
def test_an_ask_that_does_not_fit_its_table_fails_before_any_call(folder, change, named):
    assert named in run(folder, MOOD.model_copy(update=change), ScriptedModel()).text


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"options": ["a", "a"]}, "all short and different"),
        ({"question": " "}, "needs a question"),
        ({"kind": "filter", "into": ""}, "has options"),
        ({"table": "later"}, "names later"),
    ],
)
def test_a_mistake_in_an_ask_is_named(folder, change, named):
    with pytest.raises(ramify.UsageError, match=named):
        completed(pipeline_of(folder, MOOD.model_copy(update=change)))
