import random

import pytest

from ramify.recipes.pipelines import Pipeline, Step, completed_step, sparing
from ramify.recipes.pipelines.workshop import opened

COPY = "row_number() OVER (PARTITION BY who, code ORDER BY row_order) > 1"
CONDITIONS = [
    "code = 'bad'",
    "n % 7 = 0",
    COPY,
    "n > 1.5 * avg(n) OVER (PARTITION BY who)",
    "n IN (SELECT n * 3 FROM facts)",
    "md5(code) < '2'",
]
QUERIES = [
    "SELECT * FROM {}",
    "-- as it is\nFROM {}",
    "SELECT * FROM {} ORDER BY who, n",
    "SELECT * REPLACE (n + 1 AS n) FROM {} WHERE n % 11 > 0",
]


@pytest.fixture
def builder(tmp_path, monkeypatch):
    draw = random.Random(0)
    lines = (f"{n},{draw.choice('abcdefg')},{draw.choice(['bad', *range(60)])}" for n in range(3000))
    (tmp_path / "facts.csv").write_text("n,who,code\n" + "\n".join(lines).replace(",1", ",x1"))
    monkeypatch.setattr(sparing, "_LARGE_FROM_ROWS", 1)
    pipeline = Pipeline.model_construct(reading={})
    with opened(pipeline, tmp_path / "recipe.toml", paths=[tmp_path / "facts.csv"]) as builder:
        builder.add_source("facts", builder.database.tables[0])
        yield builder


def build(builder, name, sql, *conditions):
    step = Step(name=name, sql=sql, reject={f"reason {at}": one for at, one in enumerate(conditions)})
    return builder.build(completed_step(step, builder.tables))


def rows(builder, name):
    return builder.rows(f"SELECT * FROM {name}", 5000)


def stored(builder):
    return len(list(builder.database.workspace.glob("*.parquet")))


@pytest.mark.parametrize("seed", range(5))
def test_views_show_the_rows_that_would_be_stored_in_the_same_order(builder, monkeypatch, seed):
    draw = random.Random(seed)
    plan = [(draw.choice(QUERIES), draw.sample(CONDITIONS, draw.randint(1, 2))) for _ in range(3)]
    made = {}
    for prefix, large in (("spared", 1), ("stored", 10**9)):
        monkeypatch.setattr(sparing, "_LARGE_FROM_ROWS", large)
        given, made[prefix] = "facts", []
        for at, (sql, conditions) in enumerate(plan):
            name = f"{prefix}{at}"
            assert build(builder, name, sql.format(given), *conditions).check.passed
            made[prefix] += [rows(builder, name), rows(builder, f"{name}_rejected")]
            given = name
    assert made["spared"] == made["stored"] and made["stored"][0].rows and made["stored"][1].rows


@pytest.mark.parametrize("order", ["row_order", "n DESC"])
def test_copies_found_by_hash_are_those_that_the_window_finds(builder, monkeypatch, order):
    sql = "SELECT n, nullif(who, 'a') AS who, n % 900 AS code FROM facts"
    made = []
    for name, large in (("spared", 1), ("stored", 10**9)):
        monkeypatch.setattr(sparing, "_LARGE_FROM_ROWS", large)
        assert build(builder, name, sql, COPY.replace("row_order", order)).check.passed
        made.append([rows(builder, name), rows(builder, f"{name}_rejected")])
    assert made[0] == made[1] and made[0][1].rows


@pytest.mark.parametrize(("condition", "files"), [("code = 'bad'", 1), (COPY, 2)])
def test_the_rows_that_stay_are_not_copied_and_the_step_can_be_unchanged(builder, condition, files):
    step = completed_step(Step(name="good", sql="SELECT * FROM facts", reject={"no": condition}), ["facts"])
    assert not builder.build(step).was_kept and stored(builder) == files
    assert builder.build(step).was_kept and stored(builder) == files
    copy = builder.database.adopt("copy", builder.file_of("good"))
    assert rows(builder, copy.name) == rows(builder, "good")


def test_a_later_step_never_meets_a_rejected_row(builder):
    build(builder, "good", "SELECT * FROM facts", "TRY_CAST(code AS INTEGER) IS NULL")
    assert build(builder, "high", "SELECT n FROM good WHERE CAST(code AS INTEGER) > 50").check.passed
    assert build(builder, "listed", "SELECT string_agg(code, '') LIKE '%b%' AS b FROM good").check.passed
    assert rows(builder, "listed").rows == [[False]]


@pytest.mark.parametrize("condition", ["random() < 0.5", "random() < 0.5 AND count(*) OVER () > 0"])
def test_lots_are_drawn_once(builder, condition):
    build(builder, "half", "SELECT * FROM facts", condition)
    numbers = [row[0] for name in ("half", "half_rejected") for row in rows(builder, name).rows]
    assert sorted(numbers) == list(range(3000))


def test_a_column_called_row_order_does_not_move_the_verdicts(builder):
    build(builder, "first", "SELECT -n AS row_order, n FROM facts", "row_number() OVER (ORDER BY n) > 2")
    assert rows(builder, "first").rows == [[0, 0], [-1, 1]]


@pytest.mark.parametrize(
    ("sql", "condition", "named"),
    [
        ("SELECT * FROM facts", "CAST(code AS INTEGER) > 5", "Could not convert"),
        ("SELECT * FROM facts", "nothing > 5", "nothing"),
        ("SELECT * FROM facts", "getenv('HOME') = ''", "not allowed"),
        ("SELECT *, 1 AS rejected_because FROM facts", COPY, "Two columns are called rejected_because"),
    ],
)
def test_a_faulty_rule_fails_its_own_step(builder, sql, condition, named):
    check = build(builder, "faulty", sql, condition).check
    assert not check.passed and named in check.detail
