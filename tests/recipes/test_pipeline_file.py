import os
import random
from datetime import date
from pathlib import Path

import pytest

import ramify
from ramify.files import open_tables
from ramify.files.own_results import RECORD, Record
from ramify.files.placing import placing
from ramify.recipes.pipelines import (
    Contract,
    Pipeline,
    Step,
    completed,
    read_pipeline,
    run_pipeline,
    write_pipeline,
)

PAID = Step(name="paid", about="Orders that stand", sql="SELECT * FROM orders", reject={"free": "amount = 0"})
TOTAL = Step(name="total", sql="SELECT sum(amount) AS amount, 1234567 AS n FROM paid")


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "orders.csv").write_text("id,amount\n1,0.1\n2,0.2\n3,0\n")
    return tmp_path / "data"


@ramify.task
async def running(pipeline: Pipeline, data: str, out: str) -> ramify.Answer:
    recipe = Path(data).parent / "recipe.toml"
    return await run_pipeline(pipeline, recipe, Path(out), paths=[Path(data)], with_recipe=True)


def run(data, out, *steps, **fields):
    pipeline = Pipeline(sources={"orders": Contract()}, steps=steps or [PAID, TOTAL], **fields)
    return ramify.run(running, pipeline, str(data), str(out)).output


def files(folder):
    return {
        file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()
    }


@pytest.mark.parametrize("seed", range(20))
def test_a_written_pipeline_reads_back_the_same(tmp_path, seed):
    draw = random.Random(seed)

    def text():
        return "".join(draw.choices("ab \"'\\\n\t#=[]{}.é😀\x7f\x01", k=draw.choice([1, 5, 70])))

    def contract():
        fields = {
            "columns": {text(): "text" for _ in range(4)},
            "key": [text(), text()],
            "allowed": {text(): [text(), 1, 1e-7, True, date(2020, 1, 2)]},
            "ranges": {text(): (0, float("inf")), "day": (date(2020, 1, 1), date(2021, 1, 1))},
            "patterns": {text(): text()},
        }
        return {name: value for name, value in fields.items() if draw.random() < 0.6}

    pipeline = Pipeline(
        goal=text(),
        assumptions=[text(), text()],
        answer=text(),
        inputs=[str(tmp_path / "data"), "s3://bucket/a b/", "postgresql://db.example/shop"],
        reading={"dates": "dmy"},
        sources={"orders": contract(), "people": contract()},
        steps=[
            Step(
                name="a",
                about=text(),
                sql="FROM orders;",
                rows_of="people",
                reject={text(): "true"},
                **contract(),
            ),
            Step(name="b", python="def build(a, people):\n    return a\n", partition_by=[], **contract()),
        ],
    )
    assert read_pipeline(write_pipeline(pipeline, tmp_path / "new")) == completed(pipeline)
    assert completed(pipeline).steps[1].rows_of == "a" and not pipeline.steps[1].output


def test_the_files_are_tidy_and_the_readme_says_what_holds(tmp_path):
    pipeline = Pipeline(
        goal="Sum <b>it</b> [up](http://x)",
        assumptions=["Free orders do not count"],
        sources={"orders": Contract(key=["id"])},
        steps=[PAID, TOTAL],
    )
    assert write_pipeline(pipeline, tmp_path).read_text().split("\n\n")[1:] == [
        '[sources.orders]\nkey = ["id"]',
        '[[steps]]\nname = "paid"\nabout = "Orders that stand"\nreject = { free = "amount = 0" }',
        '[[steps]]\nname = "total"\noutput = true\n',
    ]
    readme = (tmp_path / "README.md").read_text()
    for said in (
        r"Sum \<b>it\</b> \[up\]",
        "- Free orders",
        "One row for each `id`",
        "`paid_rejected`: free",
        "no model",
    ):
        assert said in readme
    pipeline.steps = [Step(name="paid", python="def build(orders):\n    return orders")]
    write_pipeline(pipeline, tmp_path)
    assert sorted(files(tmp_path)) == [RECORD, "README.md", "recipe.toml", "steps/paid.py"]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (Step(name="a"), "just one of"),
        (Step(name="a", sql="SELECT 1", python="def build(): ..."), "just one of"),
        (Step(name="a", python="def build(later): ..."), "names later"),
        (Step(name="a", python="def build(:"), "a.py has a mistake: line 1"),
        (Step(name="a", sql="SELECT 1", partition_by=[]), "for Python steps"),
    ],
)
def test_a_mistake_in_a_pipeline_made_in_memory_is_named(step, message):
    with pytest.raises(ramify.UsageError, match=message):
        completed(Pipeline(sources={"orders": Contract()}, steps=[step]))


def test_the_answer_shows_values_exactly_and_states_the_assumptions(data, tmp_path):
    answer = run(data, tmp_path / "out", answer="@sum[{Amount}] {{{n}}}", assumptions=["In dollars"])
    assert answer.text == "@sum[0.3] {1234567}"
    assert [one.text for one in answer.evidence if one.kind == "assumption"] == ["In dollars"]
    empty = Step(name="none", sql="SELECT id FROM orders WHERE false")
    assert run(data, tmp_path / "out", empty, answer="{id}").text == "No rows match: none is empty."
    wrong = run(data, tmp_path / "other", answer="{cost}")
    assert not wrong.answered and "names {cost}" in wrong.text and not (tmp_path / "other").exists()


def test_the_recipe_goes_beside_the_tables_and_no_later_run_reads_either(data):
    out = data / "build"
    big = Step(name="big", sql="FROM range(200001)", output=True)
    answer = run(data, out, PAID, TOTAL, big, goal="Revenue means something")
    assert answer.recipe == str(out / "recipe.toml") and len(read_pipeline(out / "recipe.toml").steps) == 3
    with open_tables([data]) as database:
        assert ([one.name for one in database.tables], database.definitions, database.warnings) == (
            ["orders"],
            "",
            [],
        )
    run(data, out, PAID)
    assert [name for name in files(out) if name.startswith("steps")] == ["steps/paid.sql"]


def test_a_folder_of_nothing_but_results_can_still_be_asked_about(data, tmp_path):
    run(data, tmp_path / "out", Step(name="big", sql="FROM range(200001)"))
    with open_tables([tmp_path / "out"]) as database:
        assert ([one.name for one in database.tables], database.definitions) == (["big"], "")


def test_the_recipe_never_replaces_someone_elses_files(data, tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "README.md").write_text("mine")
    for _ in range(2):
        assert run(data, out).recipe == str(out / "recipe.toml")
    assert [name for name in sorted(files(out)) if name.endswith(".md")] == ["PIPELINE.md", "README.md"]
    (out / "steps" / "total.sql").write_text("SELECT 2")
    for _ in range(2):
        answer = run(data, out)
        assert answer.recipe == str(out / "recipe" / "recipe.toml") and "in recipe/" in answer.warnings[-1]
    assert (files(out)["README.md"], read_pipeline(out / "recipe.toml").steps[1].sql) == (b"mine", "SELECT 2")


def test_the_recipe_and_the_tables_are_replaced_together_or_not_at_all(data, tmp_path, monkeypatch):
    run(data, out := tmp_path / "out")
    before, replace = files(out), Path.replace

    def unless_last(source, target):
        if target == out / RECORD:
            raise PermissionError(13, "Permission denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", unless_last)
    with pytest.raises(ramify.RamifyError, match="Cannot write"):
        run(data, out, Step(name="total", sql="SELECT 1"))
    assert files(out) == before


def test_a_late_edit_that_keeps_the_size_is_not_overwritten(tmp_path):
    name, content = Path("big.csv"), b"1\n" * 2**20
    with placing(tmp_path) as place:
        place.draft(name).write_bytes(content)
    assert Record(tmp_path).is_unchanged(name)
    (tmp_path / name).write_bytes(content[:-2] + b"2\n")
    os.utime(tmp_path / name, (later := (tmp_path / RECORD).stat().st_mtime + 1, later))
    with pytest.raises(ramify.UsageError, match="left alone"), placing(tmp_path) as place:
        place.draft(name).write_bytes(content)
