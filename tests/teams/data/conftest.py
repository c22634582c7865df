import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

import ramify
from ramify.teams.data import team
from ramify.testing import ScriptedModel

CLUB = """
CREATE TABLE town (id INTEGER PRIMARY KEY, code TEXT, TownName TEXT);
INSERT INTO town VALUES (1, 'ABD', 'Aberdeen'), (2, 'BRG', 'Bergen'), (3, 'CRK', 'Cork');
CREATE TABLE member (member_id INTEGER PRIMARY KEY, name TEXT, sex TEXT, age INTEGER, "Annual Fee" REAL,
                     town_id INTEGER REFERENCES town(id));
INSERT INTO member VALUES (1, 'Ann', 'F', 30, 100, 1), (2, 'Bo', 'M', 45, 200, 1), (3, 'Cy', 'M', 22, 50, 2),
                          (4, 'Di', 'F', 61, 400, 2);
CREATE TABLE boat (boat_id INTEGER PRIMARY KEY, name TEXT, colour TEXT);
INSERT INTO boat VALUES (1, 'Tern', 'red'), (2, 'Skua', 'blue');
CREATE TABLE trip (member_id INTEGER REFERENCES member(member_id), boat_id INTEGER REFERENCES boat(boat_id),
                   started TEXT, miles REAL);
INSERT INTO trip VALUES (1, 2, '2025-02-03 09:00:00', 5), (1, 2, '2025-02-28 18:30:00', 7),
                        (2, 1, '2025-03-01 08:00:00', 11), (NULL, 1, '2024-06-01 08:00:00', 2);
"""


@pytest.fixture
def club(tmp_path):
    path = tmp_path / "club.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(CLUB)
    return path


@pytest.fixture
def shop():
    return Path(__file__).parents[3] / "examples" / "shop"


@pytest.fixture
def ask(monkeypatch):
    """Runs the team with a small model that always gives one reply, or with the model given."""
    monkeypatch.setenv("RAMIFY_REUSE", "0")  # a test may ask one question twice, with two replies

    def ask(question, path, model, **job):
        if isinstance(model, str):
            model = ScriptedModel(lambda _, reply=model: reply, context_tokens=8192)
        job = ramify.Job(goal=question, paths=[path], as_of=date(2025, 3, 15), **job)
        return ramify.run(team, job, model=model).output

    return ask
