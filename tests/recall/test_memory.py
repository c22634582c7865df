import asyncio
import json
import random
import subprocess
import sys
import threading
from datetime import date

import pytest

import ramify
from ramify.cli.main import main
from ramify.journal.sqlite import SqliteStore
from ramify.periods import find_periods
from ramify.recall.memory.transcript import read_turns
from ramify.testing import ScriptedModel

CHAT = [
    {"id": "a1", "speaker": "Ann", "time": "2024-03-06T10:00", "text": "Where did you go on holiday, Bo?"},
    {"id": "a2", "speaker": "Bo", "time": "2024-03-06T10:01", "text": "Lisbon! We flew back last Friday."},
    {"id": "b1", "speaker": "Ann", "time": "2024-06-01T09:00", "text": "I painted the shed, Bo."},
    {"id": "b2", "speaker": "Bo", "time": "2024-07-09T09:00", "text": "I painted the shed, Ann."},
    {"id": "b3", "speaker": "Bo", "time": "2024-09-20T09:00", "text": "I painted the shed, Ann."},
]


@pytest.fixture
def memory():
    memory = ramify.Memory()
    for turn in CHAT:
        memory.add(**turn)
    return memory


def reader(facts, change="No"):
    """A model that gives these facts for the topic that holds each cue."""

    def reply(request):
        said = request.messages[-1].content
        if request.output_schema is None:
            return "Ann likes to make things."
        return {"facts": [{"fact": fact, "concept": "Home"} for cue, fact in facts if cue in said]}

    return ScriptedModel(reply, choices=lambda *_: change)


def test_an_answer_is_found_through_its_question_with_its_dates_worked_out(memory):
    [answer] = [one for one in memory.search("Where was Bo on holiday?", 2) if one.speaker == "Bo"]
    assert (answer.text, answer.sources) == (CHAT[1]["text"], ["a2"])
    assert [(one.phrase, one.first) for one in answer.dates] == [("last Friday", date(2024, 3, 1))]


def test_who_and_when_a_question_names_decide_among_like_turns(memory):
    assert memory.search("What has Ann painted?")[0].id == "b1"
    assert memory.search("what had bo painted by 2024-07-05")[0].id == "b2"
    assert memory.search("What did Bo paint in Sep 2024?")[0].id == "b3"


@pytest.mark.parametrize(
    ("phrase", "first", "last"),
    [
        ("last Wednesday", 6, 6),
        ("last Tues", 12, 12),
        ("next Wednesday", 20, 20),
        ("this Friday", 15, 15),
        ("last weekend", 9, 10),
        ("this past weekend", 9, 10),
        ("two weekends ago", 2, 3),
        ("last night", 12, 12),
        ("a few days ago", 8, 11),
        ("the day after tomorrow", 15, 15),
        ("three days from now", 16, 16),
    ],
)
def test_spoken_dates_count_from_the_day_on_which_they_were_said(phrase, first, last):
    [period] = find_periods(f"It was {phrase}.", date(2024, 3, 13), spoken=True)
    assert (period.first, period.last) == (date(2024, 3, first), date(2024, 3, last))


def test_a_break_or_a_new_subject_begins_a_topic():
    memory, texts = ramify.Memory(), ["My tomatoes are ripe.", "Lovely tomatoes!", "Thanks.", "Yes."]
    for text in [
        *texts,
        "Pick the tomatoes soon, before frost.",
        "The boiler broke, and the plumber wants cash.",
    ]:
        memory.add(text, time="2024-03-06T10:00")
    memory.add("The boiler works.", time="2024-03-06T15:00")
    assert [one.topic for one in memory.export()] == [1, 1, 1, 1, 1, 6, 7]


@pytest.mark.parametrize("other", ["Default", "default ", "../default", "*", "défault"])
def test_scopes_never_cross(memory, other):
    assert ramify.Memory(other).search("shed") == [] and ramify.Memory(other).forget_all() == 0
    assert len(memory.export()) == len(CHAT)


def test_facts_cite_their_turns_and_one_that_they_do_not_bear_out_is_dropped(memory):
    facts = [("Lisbon", "Bo flew back from Lisbon on 1 March 2024."), ("Lisbon", "Bo flew back from Madrid.")]
    model = reader([*facts, ("Lisbon", "Bo owns seven racing pigeons.")])
    assert ramify.Memory(model=model).extract() == 1
    assert "last Friday (1 March 2024)" in model.requests[0].messages[-1].content
    [fact] = [one for one in memory.search("Lisbon") if one.kind == "fact"]
    assert (fact.text, fact.sources, fact.concepts) == (facts[0][1], ["a2"], ["home"])
    assert ramify.Memory(model=ScriptedModel()).extract() == 0


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 2, 0)])
def test_the_latest_fact_supersedes_the_others_and_forgetting_it_undoes_that(order):
    towns = ["Leeds", "York", "Hull"]
    for at in order:
        ramify.Memory().add(f"I live in {towns[at]}.", id=towns[at], speaker="Ann", time=f"202{at}-01-01")
    memory = ramify.Memory(model=reader([(town, f"Ann lives in {town}.") for town in towns], "Yes"))
    assert memory.extract() == 3

    def in_force():
        return [(one.text, one.history) for one in memory.search("Ann lives in Leeds") if one.kind == "fact"]

    assert in_force() == [("Ann lives in Hull.", ["Ann lives in York.", "Ann lives in Leeds."])]
    assert memory.search("I live in Leeds")[0].text == "Ann lives in Hull."
    assert sum(bool(one.superseded_by) for one in memory.export()) == 2
    memory.forget("Hull")
    assert [text for text, _ in in_force()] == ["Ann lives in York."]


def test_forgetting_leaves_no_trace_of_a_turn_or_of_what_was_drawn_from_it(home):
    things = ["xylophone", "table", "chair"]
    for day, thing in enumerate(things, 1):
        ramify.Memory().add(f"I built a {thing}.", id=thing, speaker="Ann", time=f"2024-01-0{day}")
    ramify.Memory().add("I built a kite.", id="kite", speaker="Ann", time="2024-01-01")
    memory = ramify.Memory(model=reader([(thing, f"Ann built a {thing}.") for thing in things]))
    memory.extract()
    [reflection] = [one for one in memory.export() if one.kind == "reflection"]
    assert reflection.sources == things
    with pytest.raises(ramify.UsageError, match="nothing was forgotten"):
        memory.forget("xylophone", "piano")
    assert memory.forget("xylophone") == 3
    assert not any(b"xylophone" in file.read_bytes() for file in home.rglob("*") if file.is_file())
    assert sorted(one.kind for one in memory.export()) == ["fact"] * 2 + ["turn"] * 3
    with SqliteStore() as store:
        assert store.records() == []


def test_adding_does_not_wait_for_the_model_and_a_turn_forgotten_meanwhile_leaves_no_fact():
    asked, may_reply = threading.Event(), threading.Event()

    async def reply(request):
        asked.set()
        await asyncio.to_thread(may_reply.wait)
        said = request.messages[-1].content
        return {
            "facts": [{"fact": f"Ann keeps {one}.", "concept": ""} for one in ("bees", "hens") if one in said]
        }

    memory = ramify.Memory(model=ScriptedModel(reply))
    memory.add("I keep bees.", id="bees", speaker="Ann")
    assert asked.wait(30)
    memory.add("I keep hens.", speaker="Ann")
    assert len(memory.search("keep")) == 2 and memory.forget("bees") == 1
    may_reply.set()
    memory.extract()
    assert [one.text for one in memory.export()] == ["I keep hens.", "Ann keeps hens."]


def test_a_program_ends_without_waiting_for_the_model_and_the_next_takes_up_the_rest():
    code = (
        "import asyncio, threading, ramify; asked = threading.Event()\n"
        "async def reply(_): asked.set(); await asyncio.sleep(600)\n"
        "ramify.Memory(model=ramify.testing.ScriptedModel(reply)).add('I keep bees.'); asked.wait()"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    assert ramify.Memory(model=reader([("bees", "The user keeps bees.")])).extract() == 1


def run(capsys, *arguments):
    status = main(["memory", *map(str, arguments), "--json"])
    return status, json.loads(capsys.readouterr().out)


def test_the_commands_add_search_export_and_forget(tmp_path, capsys):
    file = tmp_path / "chat.jsonl"
    file.write_text("\r\n".join(map(json.dumps, CHAT)), encoding="utf-16")
    assert [run(capsys, "add", file, "--scope", "x")[1]["added"] for _ in range(2)] == [5, 0]
    [best] = run(capsys, "search", "Lisbon", "--scope", "x", "--limit", 1)[1]["results"]
    assert (best["text"], best["sources"], best["score"]) == (CHAT[1]["text"], ["a2"], 1)
    assert main(["memory", "export", "--scope", "x"]) == 0
    file.write_text(capsys.readouterr().out)
    assert run(capsys, "add", file)[0] == 0 and ramify.Memory().export() == ramify.Memory("x").export()
    assert run(capsys, "forget")[0] == 2 and run(capsys, "forget", "a1")[1]["forgotten"] == 1
    assert run(capsys, "forget", "--all")[1]["forgotten"] == 4 and len(ramify.Memory("x").export()) == 5


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('{"text": "cut', "line 2: this is not JSON"),
        ('{"content": "hi"}', "line 2: it has no `text`, only content"),
        ('"hi"', "line 2: it is not an object"),
        ('{"text": ["hi"]}', "`text` must be text"),
        ('{"text": "hi", "time": "03/04/2024"}', "read one way only"),
        ('{"text": "hi", "time": "May 2024"}', "read one way only"),
        ('{"text": "hi", "id": 1}', "already names something else"),
        ('{"text": "hi", "format": 2, "kind": "turn"}', "Upgrade Ramify"),
        (json.dumps({"text": "x" * 100_001}), "the limit is 100,000"),
    ],
    ids=range(9),
)
def test_a_bad_line_is_named_and_nothing_is_added(line, problem, tmp_path, capsys):
    (tmp_path / "chat.jsonl").write_text(f'{{"text": "fine", "id": 1}}\n{line}')
    status, report = run(capsys, "add", tmp_path / "chat.jsonl")
    assert status == 2 and problem in report["answer"] and ramify.Memory().export() == []


@pytest.mark.parametrize(
    "time", ["2024-03-25", "25/03/2024", "3/25/24", "1:56 pm on 25 March, 2024", 1711368000]
)
def test_a_time_is_read_as_people_write_it(time):
    assert read_turns(json.dumps({"Text": "hi", "Time": time}), "f")[0].time.date() == date(2024, 3, 25)


@pytest.mark.parametrize("seed", range(8))
def test_any_text_is_kept_word_for_word_and_can_be_asked_for(seed):
    draw, memory = random.Random(seed), ramify.Memory()
    bits = [
        "ok",
        " ",
        "\n",
        "\u2028",
        "\0",
        '"',
        "'",
        "\\",
        "%",
        "(",
        "天",
        "😀",
        "9000 years ago",
        "next year",
    ]
    texts = ["x" + "".join(draw.choices(bits, k=draw.randrange(6))) for _ in range(12)]
    lines = [json.dumps({"text": text, "speaker": draw.choice(bits), "time": "2024-01-01"}) for text in texts]
    for turn in read_turns("\n".join(lines), "f"):
        memory.add(turn.text, id=turn.id, speaker=turn.speaker, time=turn.time)
    assert [one.text for one in memory.export()] == texts
    assert all(len(memory.search(f"{text} x 31 February 2024", 3)) <= 3 for text in texts)


def test_a_forgotten_fact_is_not_drawn_again():
    for text in ("I have asthma.", "I keep bees."):
        ramify.Memory().add(text, id=text, speaker="Ann", time="2024-01-01")
    memory = ramify.Memory(model=reader([("asthma", "Ann has asthma."), ("bees", "Ann keeps bees.")]))
    memory.extract()
    memory.forget(next(one.id for one in memory.export() if one.text == "Ann has asthma."))
    memory.forget("I keep bees.")
    assert memory.extract() == 0 and [one.text for one in memory.export()] == ["I have asthma."]


def test_an_answer_goes_with_the_history_that_it_was_shown_even_after_an_export(tmp_path, capsys):
    for year, town in enumerate(["Leeds", "York"], 2020):
        ramify.Memory().add(f"I moved to {town}.", id=town, speaker="Ann", time=f"{year}-01-01")
    facts = [(town, f"Ann moved house to {town}.") for town in ("Leeds", "York")]
    ramify.Memory(model=reader(facts, "Yes")).extract()
    agent = ramify.Agent("aide", "Helps.", memory=ramify.Memory())
    ramify.run(agent, "Which house?", model=ScriptedModel(["York, and before that Leeds."]))
    main(["memory", "export"])
    (tmp_path / "all.jsonl").write_text(capsys.readouterr().out)
    main(["memory", "add", str(tmp_path / "all.jsonl"), "--scope", "copy"])
    for memory in (ramify.Memory(), ramify.Memory("copy")):
        assert "York, and before that Leeds." in [one.text for one in memory.export()]
        memory.forget("Leeds")
        assert not any("Leeds" in one.model_dump_json() for one in memory.export())


def test_no_turn_is_taken_for_another_or_for_part_of_an_export():
    lines = ['{"text": "Tea?", "memories": []}', '{"text": "yes", "kind": "fact"}', '{"text": "yes"}']
    other = read_turns('{"text": "Cake?"}\n{"text": "yes"}', "other")
    assert len({turn.id for turn in [*read_turns("\n".join(lines), "one"), *other]}) == 5
