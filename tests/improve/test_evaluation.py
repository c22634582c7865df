import itertools
import json
import os
import random

import pytest

import ramify
from ramify.cli.main import main
from ramify.improve.evaluation import scorers, statistics
from ramify.improve.evaluation.cases import read_cases
from ramify.improve.evaluation.results import read_results
from ramify.models import registry
from ramify.testing import ScriptedModel

TEAM = "agents:\n  adder:\n    description: Adds.\n"


@pytest.fixture
def evaluate(tmp_path, monkeypatch, capsys):
    """Twelve sums, and a model that gets those in `wrong` wrong."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RAMIFY_REUSE", "0")
    (tmp_path / "team.yaml").write_text(TEAM)
    (tmp_path / "cases.jsonl").write_text(
        "".join(f'{{"goal": "{n}", "expected": {n + 1}}}\n' for n in range(12))
    )

    def run(*flags, wrong=(), reply=None, **script):
        def add(request):
            number = int(request.messages[-1].content)
            return f"It is {number + (number not in wrong)}."

        run.model = ScriptedModel(reply or add, **script)
        monkeypatch.setattr(registry, "resolve_model", lambda spec=None: run.model)
        status = main(["eval", "team.yaml", "cases.jsonl", *flags])
        out = capsys.readouterr().out
        return status, json.loads(out) if "--json" in flags else out

    return run


def test_the_exit_status_follows_the_failures_or_the_bar(evaluate):
    status, out = evaluate(wrong=[3, 4, 5])
    assert status == 1 and "75.0% (47 to 91) on 12 cases" in out and "got       It is 3." in out
    assert [evaluate("--at-least", bar)[0] for bar in ("75%", "0.76")] == [0, 1]
    assert evaluate("--limit", "3")[0] == 0 and not evaluate.model.requests


def test_an_outage_is_no_failure_and_the_same_command_carries_on(evaluate):
    replies = [f"{n + 1}" for n in range(5)] + [ramify.ModelError("down")]
    assert evaluate("--concurrency", "1", "--json", reply=replies)[1]["answer"] == "down"
    status, result = evaluate("--json")
    assert (status, result["passed"], len(evaluate.model.requests)) == (0, 12, 7)
    assert result["usage"]["model_calls"] == 13


def test_an_edit_of_the_team_runs_it_again_and_an_edit_of_a_label_only_scores_again(evaluate, tmp_path):
    evaluate()
    (file := tmp_path / "cases.jsonl").write_text(file.read_text().replace('"expected": 12', '"expected": 0'))
    assert evaluate("--json")[1]["passed"] == 11 and not evaluate.model.requests
    (tmp_path / "team.yaml").write_text(f"{TEAM}    instructions: Be brief.\n")
    assert evaluate("--json", wrong=[1])[1]["passed"] == 10 and len(evaluate.model.requests) == 12


def test_a_file_keeps_no_result_of_an_earlier_team(evaluate, tmp_path):
    evaluate("--out", "r.jsonl", "--limit", "3", "--repeats", "2")
    evaluate("--out", "r.jsonl", "--limit", "2")
    assert len(read_results(tmp_path / "r.jsonl").attempts) == 6
    (tmp_path / "team.yaml").write_text(f"{TEAM}    instructions: Be brief.\n")
    evaluate("--out", "r.jsonl", "--limit", "2", wrong=[0, 1])
    assert [one.passed for one in read_results(tmp_path / "r.jsonl").attempts] == [False, False]


def test_a_case_that_failed_for_want_of_a_key_is_run_again(evaluate):
    assert evaluate("--limit", "1", reply=[ramify.UsageError("Set the key.")])[0] == 1
    assert evaluate("--limit", "1")[0] == 0


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="it needs pipes and links")
def test_results_replace_no_pipe_and_no_link(evaluate, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    (link := tmp_path / "link").symlink_to("r.jsonl")
    assert evaluate("--limit", "1", "--out", "pipe")[0] == 2 and pipe.is_fifo()
    assert evaluate("--limit", "1", "--out", "link")[0] == 0 and link.is_symlink()


def test_a_paired_comparison_fails_only_on_a_plain_loss(evaluate):
    evaluate("--out", "old.jsonl")
    assert evaluate("--against", "old.jsonl", "--out", "a.jsonl", wrong=[1])[0] == 0
    status, result = evaluate("--against", "old.jsonl", "--out", "b.jsonl", "--json", wrong=range(6))
    assert (status, result["comparison"]["worse"], result["comparison"]["p"]) == (1, 6, 2 / 64)


def test_pass_at_k_counts_a_case_that_any_try_passes(evaluate):
    result = evaluate("--limit", "2", "--repeats", "2", "--concurrency", "1", "--json", reply=[*"1000"])[1]
    assert {k: one["value"] for k, one in result["pass_at"].items()} == {"1": 0.25, "2": 0.5}


def test_a_spent_budget_fails_that_case(evaluate):
    result = evaluate("--limit", "1", "--max-tokens", "5", "--json")[1]["results"][0]
    assert (result["status"], result["passed"]) == ("paused", False) and "budget" in result["answer"]


def test_a_models_verdict_is_asked_for_once(evaluate):
    for asked in (2, 0):
        result = evaluate("--limit", "2", "--scorer", "judge", "--json", choices=["yes", "no"])[1]
        assert (result["passed"], len(evaluate.model.questions)) == (1, asked)


@pytest.mark.parametrize(("body", "status"), [("0.75", 0), ("7", 2), ("1 / 0", 2)])
def test_a_scorer_of_ones_own(evaluate, tmp_path, body, status):
    (tmp_path / f"own_{status}{len(body)}.py").write_text(f"def score(answer, expected): return {body}")
    assert evaluate("--limit", "1", "--scorer", f"own_{status}{len(body)}:score")[0] == status


def test_no_other_file_is_written_over_and_a_line_that_was_cut_short_is_dropped(evaluate, tmp_path):
    before = (tmp_path / "cases.jsonl").read_text()
    assert evaluate("--out", "cases.jsonl")[0] == 2 and (tmp_path / "cases.jsonl").read_text() == before
    evaluate("--out", "r.jsonl")
    (file := tmp_path / "r.jsonl").write_bytes(file.read_bytes()[:-30])
    assert evaluate("--out", "r.jsonl")[0] == 0 and len(evaluate.model.requests) == 1
    assert len(read_results(file).attempts) == 12


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_cases_read_alike_however_they_were_saved(tmp_path, encoding):
    (tmp_path / "a.csv").touch()
    text = '{"Question": "Café?", "answer": null, "paths": "a.csv"}\r\n\r\n{"goal": "b"},\r\n{"goal": "b"}'
    (file := tmp_path / "c.jsonl").write_bytes(text.encode(encoding))
    first, second, third = read_cases(file)
    assert (first.goal, first.paths, first.is_labelled) == ("Café?", [str(tmp_path / "a.csv")], True)
    assert not second.is_labelled and third.id == f"{second.id}-2"


@pytest.mark.parametrize(
    "line",
    [
        *["{", '"text"', '{"text": "a"}', '{"goal": "a", "id": 1}'],
        *(json.dumps({"goal": "a", "paths": [path]}) for path in ("gone", "", "\0")),
        pytest.param(f'{{"goal": "a", "expected": {"[" * 400}{"]" * 400}}}', id="deep"),
    ],
)
def test_a_bad_case_is_named_by_its_line(tmp_path, line):
    (file := tmp_path / "c.jsonl").write_text(f'{{"goal": "a", "id": 1}}\n{line}')
    with pytest.raises(ramify.UsageError, match="line 2"):
        read_cases(file)


@pytest.mark.parametrize(
    ("said", "right", "wrong"),
    [
        ("The Thames.", "thames", "Thames river"),
        ("In 2024 it was $1,234.50.", 1234.5, 2024),
        ("-3", -3, 3),
        ("0.3333", 0.33, 0.3),
        ("0.125", 0.13, 0.14),
        ("2.675", 2.68, 2.66),
        pytest.param("9" * 400, 10**400 - 1, 0.5, id="huge"),
        ([], [], [["a"]]),
        ("3.40", "3.4", 3),
        ("C++", "c++", "C"),
        ("+", "+", "-"),
        ("Yes, it is.", True, False),
        ('{"a": [1, "X"], "b": 2}', {"a": [1.0, "x"]}, {"a": ["x", 1]}),
        ([["West", 5]], "west", "East"),
        ([["a", 1], ["b", 2]], [["b", 2], ["a", 1]], [["b", 2], ["b", 2]]),
        ([["a"], ["b"]], ["b", "a"], ["a"]),
    ],
)
def test_matching_by_the_type_of_what_is_expected(said, right, wrong):
    table = ramify.ResultTable(columns=[], rows=said) if isinstance(said, list) else None
    answer = ramify.Answer(text="" if table else said, table=table)
    assert scorers.match(answer, right) and not scorers.match(answer, wrong)


def test_any_text_matches_itself_and_no_text_breaks_a_scorer():
    draw = random.Random(0)
    for _ in range(500):
        text = "".join(draw.choices([*"019.,-e$ a[{é²", "9" * 30], k=draw.randrange(1, 9)))
        assert scorers.match(ramify.Answer(text=text), text), text
        assert scorers.match(ramify.Answer(text=text), 10**400) is False


def test_pass_at_k_is_the_share_of_draws_with_a_pass():
    for passed, k in itertools.product(range(6), range(1, 6)):
        draws = [*itertools.combinations([place < passed for place in range(5)], k)]
        assert statistics.pass_at(k, passed, 5) == pytest.approx(sum(map(any, draws)) / len(draws))


def test_a_few_cases_that_all_agree_do_not_make_a_difference_certain():
    assert "+100.0 points (+35 to +100)" in str(statistics.compare([1] * 8, [0] * 8))
    assert "+0.0 points (-32 to +32)" in str(statistics.compare([1] * 8, [1] * 8))


def test_intervals_cover_the_truth_about_as_often_as_they_say():
    draw = random.Random(0)
    estimates = [statistics.mean_score([draw.random() < 0.8 for _ in range(30)]) for _ in range(400)]
    assert 0.92 < sum(one.low <= 0.8 <= one.high for one in estimates) / 400 < 0.99
