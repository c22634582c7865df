"""A scripted model shows only who decides what. How well a real one does is in the benchmarks."""

import json
import re
import shutil

import pytest

import ramify
from ramify import motion
from ramify.cli.main import main
from ramify.dispatch.teams import choose_team
from ramify.teams.motion import team
from ramify.teams.motion.knowledge import storage
from ramify.teams.motion.offer import ASKS_FOR_LABELS
from ramify.teams.motion.results import ModelTrial
from ramify.testing import ScriptedModel


def favourite(messages):
    return re.search(r"lean slightly to (\w+)", messages[-1].content)[1]


def contrary(messages, options):
    return next(option for option in options if option != favourite(messages))


def small(choices, replies=()):
    return ScriptedModel(replies, choices=choices, context_tokens=8192)


@pytest.fixture
def twins(simulate, save, tmp_path):
    """Three names for one movement, so that the evidence is always in doubt."""
    tables = [
        simulate(f"{person} {name}", [("walking", 21)], labelled=True)
        | {"activity": [name] * 525, "subject": [person] * 525}
        for person in ("ann", "bob", "cy")
        for name in ("amble", "stroll", "wander")
    ]
    file = save(
        "twins.csv",
        *tables,
        *(simulate(one, [("sitting", 21)], labelled=True) for one in ("ann", "bob", "cy")),
    )
    motion.learn(file, tmp_path / "twins")
    return file, tmp_path / "twins"


@pytest.fixture
def walks(simulate, save):
    tables = [simulate(f"new {number}", [("walking", 2.6)]) for number in range(12)]
    return save("walks.csv", *tables, simulate("ann", [("sitting", 10)]))


def test_only_the_most_doubtful_segments_cost_a_model_call(twins, walks):
    alone = motion.label(walks, twins[1], agents="never").segments
    agreeable = small(lambda messages, _: favourite(messages))
    segments = motion.label(walks, twins[1], max_reviews=2, model=agreeable).segments
    reviewed = [one for one in segments if one.decided_by == "evidence, model agreed"]
    assert len(reviewed) == 2 and 2 <= len(agreeable.questions) <= 4
    assert max(one.confidence for one in reviewed) < 0.8 and segments[-1].decided_by == "evidence"
    assert [one.activity for one in segments] == [one.activity for one in alone]
    always = motion.label(walks, twins[1], agents="always", model=agreeable).segments
    assert {one.decided_by for one in always if one.activity != "unknown"} == {"evidence, model agreed"}


def test_a_model_overrules_only_after_a_trial_that_it_passed(twins, walks):
    model = small(contrary)
    before = motion.label(walks, twins[1], max_reviews=1, model=model)
    [(at, kept)] = [(at, one) for at, one in enumerate(before.segments) if one.decided_by != "evidence"]
    assert kept.decided_by == "evidence, model disagreed" and "motion evaluate" in before.warnings[0]

    trial = ModelTrial(model="another", windows=30, evidence_right=9, mended=9, spoiled=0, may_overrule=True)
    storage.record_trial(twins[1], trial)
    assert motion.label(walks, twins[1], max_reviews=1, model=model).segments[at] == kept
    storage.record_trial(twins[1], trial.model_copy(update={"model": model.name}))
    after = motion.label(walks, twins[1], agents="always", model=model).segments
    assert (after[at].decided_by, after[at].runner_up) == ("model", kept.activity)
    assert after[at].activity != kept.activity and after[at].confidence <= kept.confidence
    assert (after[-1].activity, after[-1].decided_by) == ("sitting", "evidence, model disagreed")


@pytest.mark.parametrize("helps", [True, False])
def test_evaluating_records_whether_the_model_helps(twins, simulate, helps):
    new = simulate("di", [("walking", 120)]) | {"activity": ["amble"] * 3000, "subject": ["di"] * 3000}
    model = small(lambda _, options: "amble" if helps and "amble" in options else options[-1])
    evaluation = motion.evaluate(new, twins[1], model=model)
    assert evaluation.windows == 46 and evaluation.trial.may_overrule is helps
    assert (evaluation.trial.mended > 0) is helps
    assert storage.read_manifest(twins[1]).trials == [evaluation.trial]


@pytest.mark.parametrize("invents", [False, True])
def test_a_large_model_selects_features_and_its_numbers_are_checked(twins, walks, invents):
    def reply(request):
        prompt = request.messages[-1].content
        if "Give the numbers" in prompt:
            return {"value": [2, 999, 1]}
        quoted = "987.6" if invents else re.search(r" is (-?\d+(\.\d+)?)", prompt)[1]
        return {"reason": f"It measures {quoted}.", "activity": favourite(request.messages)}

    model = ScriptedModel(reply, choices=lambda messages, _: favourite(messages), context_tokens=200_000)
    labelling = motion.label(walks, twins[1], max_reviews=1, model=model)
    [segment] = [one for one in labelling.segments if one.decided_by != "evidence"]
    assert model.requests[-1].messages[-1].content.count("This favours") == 2
    assert ("The model agreed: It measures" in segment.explanation) is not invents
    assert (
        "987.6" in model.requests[-1].messages[-1].content
    ) is invents and "987.6" not in segment.explanation


def test_the_labels_survive_a_model_that_fails(twins, walks):
    labelling = motion.label(walks, twins[1], model=small([ramify.ModelError("it is offline")] * 40))
    assert len(labelling.segments) == 13 and "it is offline" in labelling.warnings[0]


def test_a_paused_labelling_resumes_from_the_journal(twins, walks):
    model = small(lambda messages, _: favourite(messages))
    job = ramify.Job(goal="What was this person doing?", paths=[walks, twins[1]])
    paused = ramify.run(team, job, model=model, budget=ramify.Budget(calls=1))
    assert paused.status == "paused"
    resumed = ramify.resume(paused.id, model=model, budget=ramify.Budget(calls=100)).output
    assert resumed.segments == ramify.run(team, job, model=model).output.segments


def test_evaluation_holds_out_whole_subjects(twins, kb, example, capsys):
    """Each person's three walks differ a little, so a leak of their own windows would score near 1."""
    for base in (None, twins[1]):
        evaluation = motion.evaluate(twins[0], base, agents="never")
        assert evaluation.windows == 96 and evaluation.f1["sitting"] > 0.9
        assert sum(evaluation.confusion[name][name] for name in ("amble", "stroll", "wander")) < 45
        assert evaluation.macro_f1 == pytest.approx(sum(evaluation.f1.values()) / 4)
    assert main(["motion", "evaluate", str(example / "labelled.csv"), "--agents", "never", "--json"]) == 0
    assert sum(json.loads(capsys.readouterr().out)["confusion"]["walking"].values()) == 24


def test_evaluating_says_what_would_make_its_score_misleading(kb, simulate):
    table = simulate("ann", [("walking", 20)])
    evaluation = motion.evaluate(table, kb, labels="WALKING", agents="never")
    assert "name no subject" in evaluation.warnings[0] and "examples of WALKING" in evaluation.warnings[1]
    with pytest.raises(ramify.UsageError, match="Leave out --window"):
        motion.evaluate(table, kb, labels="walking", window=10)


def test_ramify_run_names_the_command_that_has_the_flag_it_asks_for(kb, simulate, save):
    table = simulate("ann", [("walking", 20)])
    del table["time"]
    with pytest.raises(ramify.UsageError, match=r"(?s)--rate.*ramify motion label .*untimed.csv --kb"):
        ramify.run(team, ramify.Job(goal="Label this", paths=[save("untimed.csv", table), kb]))


def test_one_subject_cannot_be_evaluated_against_themselves(simulate):
    with pytest.raises(ramify.UsageError, match="needs two subjects"):
        motion.evaluate(simulate("ann", [("walking", 20), ("sitting", 20)], labelled=True))


def test_ramify_run_picks_the_team_from_the_files_and_the_goal(kb, example, tmp_path):
    workout, shop = example / "workout.csv", example.parent / "shop"
    shutil.copytree(kb, tmp_path / "kb")
    shutil.copy(workout, tmp_path)
    for goal, paths, expected in (
        ("What was this person doing?", [workout, kb], "motion"),
        ("How long did I walk?", [kb, workout], "motion"),
        ("How long did I walk?", [tmp_path], "motion"),
        ("What was this person doing?", [workout], "motion"),
        ("What is the largest acc_x?", [workout], "data"),
        ("Classify the customers by region", [shop], "data"),
    ):
        assert choose_team(ramify.Job(goal=goal, paths=paths)) == expected, (goal, paths)
    for goal in ("How long was the longest walking segment?", "What was I doing at 40 seconds?"):
        assert not ASKS_FOR_LABELS.search(goal)
    with pytest.raises(ramify.UsageError, match="ramify motion learn"):
        ramify.run(team, ramify.Job(goal="What was I doing?", paths=[workout]))


def test_the_data_team_answers_about_the_segments_and_a_follow_up_does_not_label_again(kb, example):
    job = ramify.Job(goal="What was this person doing?", paths=[example / "workout.csv", kb])
    first = ramify.run(team, job, model=ScriptedModel([])).output
    sql = "SELECT SUM(duration_seconds) AS seconds FROM segments WHERE activity = 'walking'"
    asked = job.model_copy(update={"goal": "How long did I walk?"})
    for earlier, labels_again in (([], True), ([ramify.Turn(goal=job.goal, answer=first)], False)):
        model = ScriptedModel(lambda _: sql, choices=lambda _, options: options[0])
        run = ramify.run(team, asked.model_copy(update={"earlier": earlier}), model=model)
        assert run.output.table.rows == [[pytest.approx(first.seconds_by_activity()["walking"])]]
        assert ("retrieve" in [node.name for node in run.tree.walk()]) is labels_again


def test_the_writer_is_told_which_column_tells_people_apart(kb, example):
    prompts = []

    def reply(request):
        prompts.append(str(request))
        return "SELECT recording, SUM(duration_seconds) FROM segments GROUP BY recording"

    job = ramify.Job(goal="How long did each participant move?", paths=[example / "workout.csv", kb])
    ramify.run(team, job, model=ScriptedModel(reply, choices=lambda _, options: options[0]))
    assert "Each participant is a value of the column recording" in prompts[-1]
