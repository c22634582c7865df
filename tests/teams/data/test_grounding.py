import random
import sqlite3
from contextlib import closing
from datetime import date

import pytest

import ramify
from ramify.teams.data.grounding.brief import ground
from ramify.teams.data.grounding.definitions import defines_term_of, sentences
from ramify.teams.data.inputs import Inputs
from ramify.teams.data.rope import rope_for
from ramify.testing import ScriptedModel
from ramify.words import stems

SMALL = rope_for(ScriptedModel(context_tokens=8192))


def brief_for(question, path, rope=SMALL):
    return ramify.run(ground, Inputs(paths=[path], reading={}), question, [], date(2025, 3, 15), rope).output


def links_of(path):
    with Inputs(paths=[path], reading={}).open() as (_, catalogue):
        return {(link.table, *link.columns, link.target, *link.references) for link in catalogue.links}


def test_links_are_found_between_plain_files(shop):
    assert links_of(shop) == {
        ("orders", "customer_id", "customers", "customer_id"),
        ("orders", "product_id", "products", "product_id"),
        ("returns", "order_id", "orders", "order_id"),
    }


def test_text_links_by_its_values_and_numbers_need_a_name(tmp_path):
    (tmp_path / "airports.csv").write_text("id,code\n1,OSL\n2,CDG\n3,LIS\n")
    (tmp_path / "flights.csv").write_text("id,origin,stops,airport_id\n1,OSL,1,2\n2,OSL,2,2\n3,LIS,1,3\n")
    assert links_of(tmp_path) == {
        ("flights", "origin", "airports", "code"),
        ("flights", "airport_id", "airports", "id"),
    }


def test_files_with_like_columns_but_unlike_names_stay_apart(tmp_path):
    for name, amount in (("sales_budget", 5), ("sales_actual", 7)):
        (tmp_path / f"{name}.csv").write_text(f"item,amount\nnut,{amount}\n")
    assert "CREATE TABLE sales_actual" in brief_for("Total actual amount?", tmp_path).schema_text


def test_words_are_matched_to_cells_whatever_their_case_and_accents(shop):
    [match] = brief_for("What did hotel muller order?", shop).matches
    assert (match.table, match.column, match.value) == ("customers", "customer", "Hôtel Müller")


def test_a_value_is_found_among_more_than_the_profile_keeps(tmp_path):
    (tmp_path / "people.csv").write_text(
        "name\n" + "".join(f"Ann {n}x\n" for n in range(900)) + "Zed Young\n"
    )
    assert [match.value for match in brief_for("Is zed young here?", tmp_path).matches] == ["Zed Young"]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Who in Bergen is over 40?", ["Bergen", "40"]),
        ("Which boat is 'Puffin'?", ["Puffin"]),
        ("What are the members' and boats' names?", []),
        ("Miles last month?", ["last month"]),
    ],
)
def test_conditions(club, question, expected):
    assert [condition.phrase for condition in brief_for(question, club).conditions] == expected


def test_only_the_definitions_that_a_question_uses_bind_it(shop):
    assert [match.value for match in brief_for("Revenue by region?", shop).exclusions] == ["cancelled"]
    assert brief_for("How many orders?", shop).exclusions == []
    assert brief_for("Revenue lost to cancelled orders?", shop).exclusions == []


@pytest.mark.parametrize(
    ("question", "hint"),
    [
        ("Revenue in 2025?", "in 2025 is year(order_date) = 2025."),
        ("Refunds returned in 2025?", "in 2025 is year(returned_on) = 2025."),
        ("Whose revenue fell most from 2024 to 2025?", "the fall is SUM(CASE WHEN year(order_date) = 2024 "),
        (
            "Whose revenue grew most from 2024 to 2025?",
            "the growth is SUM(CASE WHEN year(order_date) = 2025 ",
        ),
    ],
)
def test_a_year_is_tied_to_the_date_that_the_question_means(shop, question, hint):
    assert brief_for(question, shop).hints[-1].startswith(hint)


def test_notes_are_read_as_people_write_them():
    notes = (
        "# Terms\n\n* **Churn**: no order\n  for 90 days.\n\nARR = 12 x MRR. It is booked.\n```\nx is y\n```"
    )
    assert sentences(notes) == ["Churn: no order for 90 days.", "ARR = 12 x MRR.", "It is booked."]
    assert [s for s in sentences(notes) if defines_term_of(s, "What is our churn?")] == sentences(notes)[:1]


@pytest.mark.parametrize(
    "pair", ["city cities", "address addresses", "price prices", "ship shipped", "box boxes"]
)
def test_forms_of_a_word_share_a_stem(pair):
    assert len(stems(pair)) == 1


def test_200_tables_of_2000_columns_fit_a_small_context(tmp_path):
    draw = random.Random(0)
    path = tmp_path / "big.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        for number in range(197):
            columns = ", ".join(f"{''.join(draw.choices('bcdfgklmn', k=8))} INTEGER" for _ in range(9))
            connection.execute(f"CREATE TABLE filler_{number} (id INTEGER PRIMARY KEY, {columns})")
        connection.executescript(
            """CREATE TABLE vendor (id INTEGER PRIMARY KEY, country TEXT);
            INSERT INTO vendor VALUES (1, 'Peru');
            CREATE TABLE invoice (id INTEGER PRIMARY KEY, total REAL); INSERT INTO invoice VALUES (1, 5);
            CREATE TABLE xref (a INTEGER REFERENCES vendor(id), b INTEGER REFERENCES invoice(id));"""
        )
    brief = brief_for("What is the invoice total for Peru?", path)
    assert len(brief.schema_text) <= SMALL.schema_room
    assert [line.split()[2] for line in brief.schema_text.splitlines() if "TABLE" in line] == [
        "vendor",
        "invoice",
        "xref",
    ]
    roomy = brief_for(
        "What is the invoice total for Peru?", path, rope_for(ScriptedModel(context_tokens=200_000))
    )
    assert roomy.schema_text.count("CREATE TABLE") == 200


def test_a_very_wide_table_keeps_the_columns_asked_about(tmp_path):
    names = [f"sensor_{n}" for n in range(500)] + ["humidity"]
    (tmp_path / "wide.csv").write_text(",".join(names) + "\n" + ",".join("1" * len(names)) + "\n")
    brief = brief_for("Average humidity and sensor_412?", tmp_path)
    assert len(brief.schema_text) <= SMALL.schema_room
    assert " humidity " in brief.schema_text
    assert " sensor_412 " in brief.schema_text
