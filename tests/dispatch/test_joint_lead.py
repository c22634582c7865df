from pathlib import Path

import pytest

import ramify
from ramify.dispatch.joint.lead import team
from ramify.dispatch.teams import choose_team
from tests.teams.research.scripts import Cast, research

FILES = {
    "docs/policy.md": "The refund rules change on 1 March 2025: goods may be returned for 60 days. "
    "Orders from 9 March 2025 go by rail.",
    "letters/a.txt": "Dear all,\nWe move in May, and hope, of course, to see you.\nYours, the office",
    "data/returns.csv": "returned_on,refund\n2025-02-27,10\n2025-03-02,30\n2025-03-30,5\n",
    "data/notes.md": "- A refund is money paid back.",
    "log/sales.txt": "region\tnote\nWest\tIt went well.\nEast\tIt did not.\n",
    "data/LICENSE.txt": "You may use this data. Please cite it.",
    "log/reviews.txt": "It was a very good film, all told.\t1\nI did not like it at all.\t0\n",
    "bullets/a.txt": "- call the bank\n- order more tea\n",
    "page/a.html": "<p>We pay on time. " * 15 + "<table><tr><th>a<th>b<tr><td>1<td>2<tr><td>3<td>4</table>",
    "mixed/a.csv": "a,b\n1,2\n",
    "mixed/b.pdf": "%PDF",
    "code/a.py": "print(1)",
}


@pytest.fixture
def files(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return lambda names: [tmp_path / name for name in names.split()]


@pytest.mark.parametrize(
    ("paths", "options", "chosen"),
    [
        ("docs", {}, "research"),
        ("letters mixed/b.pdf", {}, "research"),
        ("data/notes.md", {}, "research"),
        ("data", {}, "data"),
        ("log", {}, "data"),
        ("bullets", {}, "research"),
        ("page", {}, "joint"),
        ("docs data", {}, "joint"),
        ("mixed", {}, "joint"),
        ("code", {}, "lead"),
        ("docs", {"goal": "Draft an email about it"}, "lead"),
        ("docs", {"mcp": "mcp.json"}, "lead"),
        ("", {"web": {}}, "research"),
        ("", {"web": {"search": "mcp:find"}, "mcp": "mcp.json"}, "research"),
        ("data", {"web": {}}, "joint"),
    ],
)
def test_the_files_choose_the_team(files, paths, options, chosen):
    assert choose_team(ramify.Job(**{"goal": "What changed?", "paths": files(paths), **options})) == chosen


def cast(sql="SELECT 1", **roles):
    """A question with `cost` or `many` in it is not for the documents."""
    return Cast(
        supports=lambda asked: not any(word in asked.rpartition("\n")[2] for word in ("cost", "many")),
        other=lambda request: f"```sql\n{sql}\n```",
        context_tokens=32_000,
        **roles,
    )


def test_the_tables_are_asked_about_the_day_that_the_documents_gave(files, tmp_path):
    model = cast(reading={"change": "Answer: Goods may be returned for 60 days."})
    goal = "How did the refund rules change, and what did it cost us?"
    job = ramify.Job(goal=goal, paths=files("docs data"), out=str(tmp_path / "out"))
    answer = ramify.run(team, job, model=model).output
    assert not model.prompts("other")
    assert answer.table.rows == [[10, 35]] and "60 days" in answer.text and "up by 25.00" in answer.text
    assert {"quote", "sql", "assumption"} <= {item.kind for item in answer.evidence}
    assert "2 days before 2025-03-01, and 30 from then on" in answer.warnings[-1]
    assert "FILTER" in (tmp_path / "out" / "report.md").read_text() and Path(answer.recipe).exists()


def test_the_tables_are_not_asked_about_what_the_documents_did_not_say(files):
    job = ramify.Job(
        goal="How did the rules change, and what did it cost?", paths=files("docs data"), depth=0
    )
    answer = ramify.run(team, job, model=(model := cast())).output
    assert not answer.answered and not model.prompts("other")


def test_a_follow_up_queries_the_table_that_research_built(files):
    goal, paths = "For each rule: days", files("docs")
    table = research(goal, paths, Cast(filling={"": "name: goods\ndays: 60"})).output
    job = ramify.Job(
        goal="How many days in all?", paths=paths, earlier=[ramify.Turn(goal=goal, answer=table)]
    )
    assert choose_team(job) == "joint"
    assert ramify.run(team, job, model=cast("SELECT SUM(days) AS days FROM result")).output.table.rows == [
        [60]
    ]


def test_a_broken_document_does_not_stop_the_tables(files):
    job = ramify.Job(goal="What is the total of b?", paths=files("mixed"))
    answer = ramify.run(team, job, model=cast("SELECT SUM(b) AS b FROM a")).output
    assert answer.table.rows == [[2]] and "b.pdf" in answer.warnings[-1]
