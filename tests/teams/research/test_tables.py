import asyncio
import random
import re

import pytest

import ramify
from ramify.files import open_tables
from ramify.teams.research.findings import Cell
from ramify.teams.research.wide.form import form_for, wants_a_table
from ramify.teams.research.wide.merging import merged
from ramify.teams.research.wide.rows import Row
from ramify.testing import ScriptedModel
from tests.teams.research.scripts import Cast, folder_of, research


def by_pattern(asked):
    found = re.findall(r"(\w+ Ltd|\w+) is in (\w+)", asked)
    return "\n\n".join(f"name: {name}\ntown: {town}\nstaff: not stated" for name, town in found) or "none"


@pytest.mark.parametrize(
    ("goal", "kind", "fields", "names"),
    [
        ("For each contract: counterparty, renewal date", "contract", ["counterparty", "renewal date"], []),
        ("For every film in these files, give its director and year.", "film", ["director", "year"], []),
        ("for each deal: ts and cs, and fee (net, in $)", "deal", ["ts and cs", "fee (net, in $)"], []),
        ("For each of Oakes, Mill and Harbin: town, Town", "name", ["town"], ["Oakes", "Mill", "Harbin"]),
    ],
)
def test_code_reads_the_usual_wordings(goal, kind, fields, names):
    assert wants_a_table(goal)
    form = ramify.run(form_for, goal, model=Cast()).output
    assert (form.kind, form.fields, form.names) == (kind, fields, names)


@pytest.mark.parametrize(
    "goal",
    [
        "What is the fee for each return?",
        "Who wrote A Song for Every Child?",
        "Are receipts needed for each return?",
    ],
)
def test_a_question_is_no_table(goal):
    assert not wants_a_table(goal)


def test_a_row_for_each_file_has_a_source_for_each_cell_and_can_be_queried(tmp_path):
    docs = folder_of(
        tmp_path,
        a="Oakes Ltd supplies Mill Cafe. It renews on 1 March 2027. The fee is 900.",
        b="Harbin Stores supplies Mill Cafe. It renews on 5 June 2028.",
    )
    replies = {
        "Oakes": "counterparty: Oakes Ltd\nrenewal date: 1 March 2027\nfee: 900",
        "Harbin": "**counterparty:** Harbin Stores\nrenewal date: 5 June 2028\nfee: 700",
    }
    goal, model = "For each contract: counterparty, renewal date, fee", Cast(filling=replies)
    answer = research(goal, [docs], model, out=str(tmp_path / "out")).output
    assert answer.table.rows == [
        ["a.md", "Oakes Ltd", "1 March 2027", "900"],
        ["b.md", "Harbin Stores", "5 June 2028", None],
    ]
    assert all(answer.table.rows[item.cell[0]][item.cell[1]] in item.quote for item in answer.evidence)
    assert len(answer.evidence) == 5 and "dropped 1 value" in answer.checks[-1].detail
    assert all("We are Mill Cafe." in prompt for prompt in model.prompts("filling"))
    with open_tables([tmp_path / "out" / "result.csv"]) as database:
        assert database.query('SELECT max(year("renewal date")), sum(fee) FROM result').rows == [[2028, 900]]


def test_a_model_that_would_repeat_its_rows_for_ever_is_stopped_at_the_first_repeat(tmp_path):
    rows = ["name: Oakes\ntown: Truro\n", "name: Mill\ntown: Leeds\n"]

    def endless(request):
        done = request.prefill.count("name: ")
        more = "\n" * bool(done) + rows[done % 2]
        return request.prefill + ("\n" if any(stop in more for stop in request.stop) else more)

    model = ScriptedModel(endless, choices=lambda messages, options: options[0], steerable=True)
    docs = folder_of(tmp_path, notes="Oakes is in Truro. Mill is in Leeds.")
    assert research("For each firm: town", [docs], model).output.table.rows == [
        ["Oakes", "Truro"],
        ["Mill", "Leeds"],
    ]
    assert [one.prefill for one in model.requests] == ["", rows[0], "\n".join(rows)]


def test_duplicates_are_merged_and_their_conflicts_kept(tmp_path):
    docs = folder_of(
        tmp_path, a="Oakes Ltd is in Leeds. Harbin is in York.", b="OAKES is in Hull.", c="It rained."
    )
    answer = research("For each firm: town, staff", [docs], Cast(filling=by_pattern)).output
    assert answer.table.rows == [["Oakes Ltd", "Leeds", None], ["Harbin", "York", None]]
    assert [(one.cell, one.quote) for one in answer.evidence if one.kind == "conflict"] == [
        ((0, 1), "OAKES is in Hull.")
    ]


def test_a_cell_that_fails_its_check_and_a_row_that_is_not_in_the_source_are_dropped(tmp_path):
    docs = folder_of(tmp_path, a="Oakes is in Leeds. Harbin is in York.")
    reply = "name: Oakes\ntown: York\n\nname: Harbin\ntown: York\n\nname: Phantom\ntown: Leeds"
    model = Cast(filling={"": reply}, supports=lambda asked: "of Oakes" not in asked)
    rows = research("For each firm: town", [docs], model).output.table.rows
    assert [row for row in rows if row[1]] == [["Harbin", "York"]] and "Phantom" not in str(rows)


def test_a_worker_is_sent_back_for_a_cell_deep_in_a_long_file(tmp_path):
    filler = "\n\n".join(
        f"## Clause {n}\n\n{'The parties shall act in good faith. ' * 15}" for n in range(30)
    )
    docs = folder_of(tmp_path, a=f"{filler}\n\n## End\n\nThe notice period is 90 days.", b=filler)
    model = Cast(filling={"90 days": "notice period: 90 days"})
    table = research("For each contract: notice period", [docs], model).output.table
    assert table.rows == [["a.md", "90 days"], ["b.md", None]]
    assert max(map(len, model.prompts("filling"))) < 2500


def test_rows_are_filled_side_by_side_and_no_prompt_grows_with_them(tmp_path):
    longest, busy = [], set()
    for count in (16, 64):
        together = asyncio.Barrier(16)

        async def reply(asked, together=together):
            busy.add(await asyncio.wait_for(together.wait(), 60))
            return by_pattern(asked)

        docs = folder_of(tmp_path, **{f"f{n}": f"Firm{n} is in Leeds." for n in range(100, 100 + count)})
        run = research("For each firm: town", [docs], model := Cast(filling=reply))
        assert len(run.output.table.rows) == count
        longest.append(max(len(asked) for _, asked in model.asked))
    assert len(busy) == 16 and longest[0] == longest[1]


def names_after_merging(*names):
    rows = [Row(name=Cell(value=name), cells={}, title=name if "(" in name else None) for name in names]
    return sorted(row.name.value for row in merged(rows))


def test_only_names_that_can_mean_one_thing_are_merged():
    assert names_after_merging("Brassline", "Brassline Machines GmbH") == ["Brassline Machines GmbH"]
    for apart in (
        ["Ada Moran", "Moran", "Tessa Moran"],
        ["Plant", "Plant 2"],
        ["Smith Inc", "Smith Ltd"],
        ["Ur (city)", "Ur (film)"],
    ):
        assert names_after_merging(*apart) == apart


def test_merging_loses_no_row_whatever_their_order():
    draw = random.Random(0)
    for _ in range(300):
        names = [
            " ".join(draw.choices(["Ada", "Moran", "Mill", "Ltd", "2"], k=draw.randint(1, 3)))
            for _ in range(6)
        ]
        rows = [Row(name=Cell(value=name), cells={}, read=[("", at)]) for at, name in enumerate(names)]
        assert sorted(at for row in merged(rows) for _, at in row.read) == [*range(6)]


def test_a_list_too_long_for_one_reply_is_read_in_halves_and_keeps_its_near_names(tmp_path):
    text = "# Apple\n\nApple is in Leeds. " + " ".join(f"F{n} is in X{n}." for n in range(70))
    run = research("For each firm: town", [folder_of(tmp_path, a=text)], model := Cast(filling=by_pattern))
    assert len(run.output.table.rows) == 71 and len(model.prompts("filling")) > 1


def test_what_the_table_does_not_honour_is_said(tmp_path):
    docs = folder_of(tmp_path, a="This contract costs 5.", menu="Soup costs 5.")
    goal = "For each contract signed in 2024: cost. Sort by cost, please."
    answer = research(goal, [docs], Cast(filling={"": "cost: 5"})).output
    assert answer.table.columns == ["contract", "cost"]
    for words in ("Sort by cost, please.", "signed in 2024", "do not say so: menu.md"):
        assert words in " ".join(answer.warnings)
