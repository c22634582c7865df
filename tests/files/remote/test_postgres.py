import os
import shutil
import socket
import tomllib
from contextlib import contextmanager
from pathlib import Path

import pytest

from ramify.dispatch.places import Places
from ramify.files import as_given, open_tables
from ramify.files.remote.postgres import catalog, source
from ramify.folders import cache_folder, home_folder
from ramify.testing import ScriptedModel

SHOP = """
CREATE TABLE customers (id bigint PRIMARY KEY, name text, best_order int);
CREATE TABLE orders (id int PRIMARY KEY, customer int REFERENCES customers, amount numeric(10,2));
ALTER TABLE customers ADD FOREIGN KEY (best_order) REFERENCES orders;
INSERT INTO customers VALUES (1, '=Ann', NULL), (2, 'Bo', NULL);
INSERT INTO orders VALUES (1, 1, 10.10), (2, 1, 5), (3, 2, -1);
"""
TOTALS = "SELECT customer, sum(amount) AS total FROM orders GROUP BY 1"
VALUES = [
    ("boolean", "true", "BOOLEAN", "true"),
    ("bigint", "9223372036854775807", "BIGINT", "9223372036854775807"),
    (
        "numeric(30,10)",
        "12345678901234567890.0123456789",
        "DECIMAL(30,10)",
        "12345678901234567890.0123456789",
    ),
    ("numeric", "-0.125", "DECIMAL(38,3)", "-0.125"),
    ("float8", "0.30000000000000004", "DOUBLE", "0.30000000000000004"),
    ("float4", "-Infinity", "FLOAT", "-inf"),
    ("text", "", "VARCHAR", ""),
    ("text", '=1;@"a",\r\n\\.\né😀', "VARCHAR", '=1;@"a",\r\n\\.\né😀'),
    ("text", "007", "VARCHAR", "007"),
    ("date", "infinity", "DATE", "infinity"),
    ("timestamp", "0044-03-15 10:00:00 BC", "TIMESTAMP", "0044-03-15 (BC) 10:00:00"),
    (
        "timestamptz",
        "2025-01-02 03:04:05.000006+02",
        "TIMESTAMP WITH TIME ZONE",
        "2025-01-02 01:04:05.000006+00",
    ),
    ("time", "23:59:59.5", "TIME", "23:59:59.5"),
    (
        "interval",
        "-14 mons +3 days -30:00:05.000001",
        "INTERVAL",
        "-1 year -2 months 3 days -30:00:05.000001",
    ),
    ("interval", "-1 day +02:00:00", "INTERVAL", "-1 day 02:00:00"),
    ("uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "UUID", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    ("bytea", "\\x00ff", "BLOB", "\\x00\\xFF"),
    ("jsonb", '{"a": [1]}', "JSON", '{"a": [1]}'),
]
CONVERTED = [
    ("timetz", "10:00:00+05:30", "TIME WITH TIME ZONE", "10:00:00+05:30"),
    ("int[]", "{1,NULL}", "INTEGER[]", "[1, NULL]"),
    ("text[]", '{"a,b"}', "VARCHAR[]", "['a,b']"),
    ("int[]", "{{1},{2}}", "JSON", "[[1],[2]]"),
    ("price", "1.5", "DECIMAL(5,2)", "1.50"),
    ("money", "1234.5", "DECIMAL(38,2)", "1234.50"),
    ("char(4)", "ab", "VARCHAR", "ab"),
    ("mood", "glad", "VARCHAR", "glad"),
    ("point", "(1,2)", "VARCHAR", "(1,2)"),
    ("numeric(5,2)", "NaN", "DOUBLE", "nan"),
]


def fill(postgres, values):
    """One row of the values, and one of NULLs."""
    columns = ", ".join(f"c{at} {kind}" for at, (kind, *_) in enumerate(values))
    postgres(f"CREATE TABLE sample ({columns}); INSERT INTO sample DEFAULT VALUES")
    with postgres.connect() as connection:
        marks = ", ".join(["%s"] * len(values))
        connection.execute(f"INSERT INTO sample VALUES ({marks})", [value for _, value, *_ in values])


@contextmanager
def opened(url):
    with Places(print) as places, open_tables(places.paths([url])) as database:
        yield database


def query_recipe(sql, inputs):
    Path("query.toml").write_text(f'format = 1\ngoal = "g"\ninputs = ["{inputs}"]\nsql = "{sql}"\n')
    return "query.toml"


def test_types_and_exact_values_are_kept(postgres):
    postgres("CREATE DOMAIN price AS numeric(5,2); CREATE TYPE mood AS ENUM ('glad')")
    postgres(f"ALTER DATABASE {postgres.name} SET DateStyle = 'German'")
    fill(postgres, values := VALUES + CONVERTED)
    with opened(postgres.url) as database:
        [table] = database.tables
        rows = database.query("SELECT CAST(COLUMNS(*) AS VARCHAR) FROM sample").rows
    assert [column.type for column in table.columns] == [kind for _, _, kind, _ in values]
    assert rows == [[None] * len(values), [text for *_, text in values]]
    assert [warning.partition(":")[0] for warning in table.warnings] == ["c27 is read as floating point"]


def test_keys_are_kept_even_in_a_cycle_and_tables_cite_their_url(postgres, ramify):
    postgres(SHOP)
    customers, orders = ramify("tables", "--rows", "1", postgres.url)[1]["tables"]
    assert (orders["primary_key"], orders["rows"]) == (["id"], [[1, 1, 10.1]])
    assert orders["foreign_keys"] == [{"columns": ["customer"], "table": "customers", "references": ["id"]}]
    assert customers["foreign_keys"] == [{"columns": ["best_order"], "table": "orders", "references": ["id"]}]
    assert orders["source"]["path"] == f"{postgres.plain_url}?tables=public.orders"


def test_a_schema_or_some_tables_can_be_chosen(postgres, ramify, monkeypatch):
    postgres(
        f"""{SHOP} CREATE SCHEMA "Old"; CREATE TABLE "Old".orders (a int, "A" int);
        CREATE TABLE "Old"."x""; /../%s" (id int) PARTITION BY RANGE (id);
        CREATE TABLE "Old".part PARTITION OF "Old"."x""; /../%s" DEFAULT"""
    )

    def names(options):
        status, result = ramify("tables", postgres.url + options)
        return result["answer"] if status else sorted(table["name"] for table in result["tables"])

    assert names("") == ["Old_orders", "customers", "orders", 'x"; /../%s']
    assert names("?schema=Old") == ["orders", 'x"; /../%s']
    assert names("?tables=Orders,Old.part") == ["orders", "part"]
    assert "Did you mean orders?" in names("?tables=order")
    assert "Those with tables: Old, public" in names("?schema=new")
    monkeypatch.setattr(catalog, "MAX_TABLES", 3)
    assert "has 4 tables, and the limit is 3" in names("")


def test_a_source_is_read_only_and_what_cannot_be_read_is_named(postgres, ramify):
    reader = f"reader_{postgres.name}"
    postgres(
        f"""{SHOP} CREATE SEQUENCE counter; CREATE VIEW counting AS SELECT nextval('counter');
        CREATE ROLE {reader} LOGIN PASSWORD '{postgres.password}';
        GRANT ALL ON orders, counting, counter TO {reader}"""
    )
    url = postgres.url.replace("owner", reader)
    result = ramify("tables", url)[1]
    assert [(table["name"], table["foreign_keys"]) for table in result["tables"]] == [("orders", [])]
    assert result["warnings"] == [
        "Skipped public.customers: this user has no SELECT privilege.",
        "Skipped public.counting: cannot execute nextval() in a read-only transaction.",
    ]
    assert "permission denied" in ramify("tables", f"{url}?tables=customers")[1]["answer"]
    status, result = ramify("run", "Total?", "--out", f"{url}?schema=marts")
    assert (status, result["run"], "may not create tables" in result["answer"]) == (2, None, True)


def test_all_tables_are_read_as_of_one_moment(postgres, monkeypatch):
    postgres(SHOP)
    spool = source._spool

    def spool_while_others_write(*arguments):
        postgres("UPDATE orders SET amount = 0")
        with pytest.raises(Exception, match="could not obtain lock"):
            postgres("BEGIN; LOCK orders NOWAIT; TRUNCATE orders CASCADE; COMMIT")
        return spool(*arguments)

    monkeypatch.setattr(source, "_spool", spool_while_others_write)
    with opened(postgres.url) as database:
        assert database.query("SELECT sum(amount) FROM orders").rows == [[14.1]]


def test_a_rerun_fetches_afresh_and_skips_the_steps_whose_tables_did_not_change(
    postgres, ramify, pipeline, monkeypatch
):
    postgres(SHOP)
    monkeypatch.setenv("PGPASSWORD", postgres.password)
    recipe = pipeline(["orders", "customers"], [postgres.plain_url], names="FROM customers", totals=TOTALS)

    def steps():
        return [one["text"] for one in ramify("rerun", recipe)[1]["evidence"] if one["kind"] == "steps"]

    assert steps() == ["names: 2 rows", "totals: 2 rows"]
    postgres("DELETE FROM orders WHERE customer = 2")
    assert steps() == ["names: 2 rows, unchanged", "totals: 1 row"]
    assert ramify("recipe", "export", recipe, "--to", "script")[0] == 0
    assert Path("script/data/orders.parquet").exists()


def test_a_recipe_records_the_url_and_finds_the_password_in_pgpass(postgres, ramify):
    postgres(SHOP)
    recipe = query_recipe("SELECT count(*) AS n FROM orders", "gone.csv")
    status, result = ramify("rerun", recipe, "--out", "new", f"{postgres.url}?tables=orders")
    assert (status, result["table"]["rows"]) == (0, [[3]])
    assert tomllib.loads(Path("new/recipe.toml").read_text())["inputs"] == [
        f"{postgres.plain_url}?tables=orders"
    ]
    status, result = ramify("rerun", "new")
    assert (status, "no password supplied" in result["answer"]) == (2, True)
    (pgpass := Path(os.environ["PGPASSFILE"])).write_text(f"*:*:*:owner:{postgres.password}")
    pgpass.chmod(0o600)
    assert ramify("rerun", "new")[1]["table"]["rows"] == [[3]]


def test_a_copy_in_use_is_not_refreshed_under_its_reader(postgres):
    postgres(SHOP)
    with Places(print) as first, Places(print) as second:
        [held] = first.paths([postgres.url])
        postgres("DELETE FROM orders")
        [fresh] = second.paths([postgres.url])
        for path, count in ((held, 3), (fresh, 0)):
            with open_tables([path]) as database:
                assert database.query("SELECT count(*) FROM orders").rows == [[count]]
            assert as_given(path) == postgres.plain_url
    assert as_given(Path("orders.csv")) == "orders.csv"


def test_failures_to_connect_and_slips_of_the_hand_show_no_password(postgres, ramify):
    assert "authentication failed" in ramify("tables", postgres.url.replace("%26rd", ""))[1]["answer"]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = postgres.url.replace(f":{postgres.port}/", f":{closed.getsockname()[1]}/")
        assert "cannot connect" in ramify("tables", url)[1]["answer"]
    for slip in (["run", postgres.url], ["rerun", postgres.url], ["run", "x", f"--ou7={postgres.url}"]):
        status, result = ramify(*slip)
        assert (status, result["run"]) == (2, None)


@pytest.mark.parametrize("kind", ["query", "pipeline"])
def test_a_sink_gets_the_types_and_exact_values(postgres, ramify, pipeline, kind):
    fill(postgres, VALUES)
    recipe = (
        query_recipe("FROM sample;", "x") if kind == "query" else pipeline(["sample"], copy="FROM sample")
    )
    status, result = ramify("rerun", recipe, postgres.url, "--out", f"{postgres.url}?schema=marts&table=copy")
    assert (status, result["files"][0]) == (0, f"{postgres.plain_url}?tables=marts.copy")
    kinds = (
        "SELECT data_type FROM information_schema.columns WHERE table_name = '{}' ORDER BY ordinal_position"
    )
    assert postgres(kinds.format("copy")) == postgres(kinds.format("sample"))
    rows = "SELECT t::text FROM {} t ORDER BY 1"
    assert postgres(rows.format("marts.copy")) == postgres(rows.format("sample"))


def test_a_large_output_and_nested_values_reach_the_sink(postgres, ramify, pipeline):
    Path("seed.csv").write_text("n\n1\n")
    large = "SELECT range AS id, 1.50 AS price FROM range(200001)"
    recipe = pipeline(
        ["seed"], ["../seed.csv"], large=large, nested="SELECT [n] AS l, {'a': n} AS s FROM seed"
    )
    assert ramify("rerun", recipe, "--out", postgres.url)[0] == 0
    assert postgres("SELECT count(DISTINCT id), sum(price)::text FROM large") == [(200001, "300001.50")]
    assert postgres("SELECT * FROM nested") == [([1], {"a": 1})]


def test_a_sink_replaces_its_own_tables_and_keeps_the_views_on_them(postgres, ramify, pipeline):
    postgres(SHOP)
    recipe = pipeline(["orders"], rules='reject = { "refund" = "total < 0" }', totals=TOTALS)
    assert ramify("rerun", recipe, postgres.url, "--out", postgres.url)[0] == 0
    assert postgres("SELECT customer, rejected_because FROM totals_rejected") == [(2, "refund")]
    postgres("CREATE VIEW report AS SELECT total::text FROM totals; UPDATE orders SET amount = 1")
    assert ramify("rerun", recipe, postgres.url, "--out", postgres.url)[0] == 0
    assert sorted(postgres("SELECT * FROM report")) == [("1.00",), ("2.00",)]
    assert postgres("SELECT to_regclass('totals_rejected')") == [(None,)]
    assert "Ramify's own results" in ramify("tables", postgres.url)[1]["warnings"][0]


def test_a_sink_writes_all_or_nothing(postgres, ramify, pipeline):
    postgres(SHOP)
    arguments = [postgres.url, "--out", postgres.url]
    assert ramify("rerun", pipeline(["orders"], a="SELECT 1 AS n", b="SELECT 1 AS n"), *arguments)[0] == 0
    postgres("CREATE VIEW report AS SELECT * FROM b")
    status, result = ramify("rerun", pipeline(["orders"], a="SELECT 2 AS n", b="SELECT 2 AS m"), *arguments)
    assert (status, result["status"]) == (1, "failed")
    assert "view report depends on table b" in result["answer"]
    failing = pipeline(["orders"], rules='key = ["n"]', a="SELECT 3 AS n FROM orders")
    assert ramify("rerun", failing, *arguments)[0] == 1
    assert postgres("SELECT * FROM a, b") == [(1, 1)]


@pytest.mark.parametrize(
    "taking",
    ["CREATE TABLE b AS SELECT 1 AS n", "CREATE VIEW b AS SELECT 1 AS n", "ALTER TABLE ours RENAME TO b"],
)
def test_a_sink_leaves_others_tables_alone_and_resume_can_send_elsewhere(postgres, ramify, pipeline, taking):
    postgres(SHOP)
    arguments = [postgres.url, "--out", postgres.url]
    assert ramify("rerun", pipeline(["orders"], ours="SELECT 1 AS n"), *arguments)[0] == 0
    postgres(taking)
    status, result = ramify("rerun", pipeline(["orders"], a="SELECT 2 AS n", b="SELECT 2 AS n"), *arguments)
    assert (status, "Ramify did not write public.b" in result["answer"]) == (2, True)
    assert postgres("SELECT n, to_regclass('a') FROM b") == [(1, None)]
    assert ramify("resume", result["run"], "--out", f"{postgres.url}?schema=other")[0] == 0
    assert postgres("SELECT * FROM other.a, other.b") == [(2, 2)]


def test_a_question_is_paused_resumed_and_followed_up(postgres, ramify, monkeypatch):
    postgres(SHOP)
    model = ScriptedModel(lambda _: "SELECT count(*) AS orders FROM orders", context_tokens=8192)
    monkeypatch.setattr("ramify.models.registry.resolve_model", lambda *_: model)
    asked = ["run", "How many orders are there?", postgres.url, "--out", postgres.url]
    status, paused = ramify(*asked, "--max-calls", "0")
    assert status == 3
    # The search for secrets would find one: the journal holds the rest of the URL as plain bytes.
    journal = b"".join(file.read_bytes() for file in home_folder().rglob("*") if file.is_file())
    assert postgres.plain_url.encode() in journal
    postgres("DELETE FROM orders WHERE id = 3")
    monkeypatch.setenv("PGPASSWORD", postgres.password)
    status, result = ramify("resume", paused["run"], "--max-calls", "50")
    assert (status, postgres("SELECT * FROM result")) == (0, [(3,)])
    assert f"orders: 3 rows from {postgres.plain_url}?tables=public.orders" in str(result["evidence"])
    assert tomllib.loads(Path(result["recipe"]).read_text())["inputs"] == [postgres.plain_url]
    assert ramify("resume", paused["run"])[1]["files"] == result["files"]
    assert ramify("run", "And now?", "--after", paused["run"])[1]["table"]["rows"] == [[3]]
    shutil.rmtree(cache_folder())
    assert ramify("run", "And now?", "--after", paused["run"])[1]["table"]["rows"] == [[2]]
    assert ramify("rerun", result["recipe"])[1]["table"]["rows"] == [[2]]
