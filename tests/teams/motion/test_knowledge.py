import json
import shutil

import numpy as np
import pytest

import ramify
from ramify import motion
from ramify.teams.motion.knowledge import base, storage

TWO = [("walking", 13), ("sitting", 13)]


@pytest.fixture
def own_kb(kb, tmp_path):
    return shutil.copytree(kb, tmp_path / "kb")


def named(data, kb, **options):
    return [one.activity for one in motion.label(data, kb, agents="never", **options).segments]


def test_one_subject_with_five_windows_of_each_activity_is_enough(simulate, tmp_path):
    plan = [*TWO, ("running", 13)]
    learning = motion.learn(simulate("ann", plan, labelled=True), tmp_path / "kb")
    assert learning.activities == {"running": 5, "sitting": 5, "walking": 5}
    assert "only one subject" in learning.warnings[0]
    assert named(simulate("bob", plan), tmp_path / "kb") == ["walking", "sitting", "running"]


def test_adding_an_activity_computes_only_its_rules_and_equals_learning_afresh(
    own_kb, example, simulate, save, tmp_path, monkeypatch
):
    rowing = save(
        "rowing.csv", *(simulate(one, [("rowing", 16)], labelled=True) for one in ("ann", "bob", "cy"))
    )
    rules, windows, find_rule, measure = [], [], base.find_rule, base.Sensor.measure
    with monkeypatch.context() as patch:
        patch.setattr(base, "find_rule", lambda *given: rules.append(1) or find_rule(*given))
        patch.setattr(base.Sensor, "measure", lambda one, new: windows.append(len(new)) or measure(one, new))
        added = motion.learn(rowing, own_kb, add=True)
    assert (added.rules_computed, added.rules_kept, len(rules), windows) == (10, 20, 10, [18, 18])

    motion.learn([example / "labelled.csv", rowing], tmp_path / "afresh")
    grown, afresh = (storage.load(folder).sensors["gyro"] for folder in (own_kb, tmp_path / "afresh"))
    for pair in afresh.pairs():
        assert grown.rule(pair).fine_weights == pytest.approx(afresh.rule(pair).fine_weights, abs=1e-3)
    assert "rowing" in named(example / "workout.csv", own_kb)


def test_adding_a_subject_touches_only_the_activities_that_they_did(own_kb, simulate):
    added = motion.learn(simulate("ann", [("walking", 13)], labelled=True), own_kb, add=True)
    assert (added.rules_computed, added.rules_kept, added.activities["walking"]) == (8, 12, 29)


def test_adding_the_same_recordings_again_changes_nothing(own_kb, example):
    added = motion.learn(example / "labelled.csv", own_kb, add=True)
    assert (added.rules_computed, added.activities["walking"]) == (0, 24)


def test_a_sensor_can_be_added_without_touching_the_others(simulate, tmp_path):
    both = simulate("ann", TWO, labelled=True)
    motion.learn({name: column for name, column in both.items() if "gyro" not in name}, tmp_path / "kb")
    added = motion.learn(both, tmp_path / "kb", add=True)
    assert (added.sensors, added.rules_computed, added.rules_kept) == (["acc", "gyro"], 1, 1)


def test_an_activity_learnt_on_fewer_sensors_is_still_recognised(own_kb, simulate):
    for person in ("ann", "bob", "cy"):
        rowing = simulate(person, [("rowing", 16)], labelled=True)
        motion.learn(
            {name: column for name, column in rowing.items() if "gyro" not in name}, own_kb, add=True
        )
    assert named(simulate("di", [("rowing", 20), ("running", 20)]), own_kb) == ["rowing", "running"]


def test_corrected_output_is_learnt_and_a_later_correction_replaces_it(own_kb, example, tmp_path):
    workout, segments = example / "workout.csv", tmp_path / "out" / "segments.csv"
    motion.label(workout, own_kb, agents="never", out=segments.parent)
    text = segments.read_text("utf-8")
    segments.write_text(text.replace(",unknown,", ",paddling,"), "utf-8")
    assert motion.learn(workout, own_kb, labels=segments, add=True).activities["paddling"] in (7, 8)
    segments.write_text(text.replace(",unknown,", ",rowing,"), "utf-8")
    activities = motion.learn(workout, own_kb, labels=segments, add=True).activities
    assert "rowing" in activities and "paddling" not in activities


def test_a_slower_recording_slows_the_knowledge_base_only_when_told_to(own_kb, simulate):
    slower = simulate("ann", [("rowing", 20)], rate=15, labelled=True)
    with pytest.raises(ramify.UsageError, match="--slow-down"):
        motion.learn(slower, own_kb, add=True)
    assert storage.load(own_kb).rate == 25
    added = motion.learn(slower, own_kb, add=True, slow_down=True)
    assert "slowed" in added.warnings[0] and storage.load(own_kb).rate == 15
    assert named(simulate("bob", [("running", 20)]), own_kb) == ["running"]


def test_learning_never_drops_examples_or_other_files_unasked(own_kb, example, simulate, tmp_path):
    other = simulate("ann", TWO, labelled=True)
    assert motion.learn(example / "labelled.csv", own_kb).activities["walking"] == 24
    with pytest.raises(ramify.UsageError, match="Give --add to keep them"):
        motion.learn(other, own_kb)
    with pytest.raises(ramify.UsageError, match="folder of its own"):
        motion.learn(other, tmp_path)
    assert len(storage.load(own_kb).activities) == 5
    assert list(motion.learn(other, own_kb, replace=True).activities) == ["sitting", "walking"]
    assert len(list(own_kb.glob("arrays-*"))) == 1


def test_learning_again_does_not_undo_labels_that_were_added_to_the_same_recording(example, tmp_path):
    workout, first = example / "workout.csv", [(0, 10, "sitting"), (20, 30, "walking")]
    motion.learn(workout, tmp_path / "kb", labels=first)
    motion.learn(workout, tmp_path / "kb", labels=[(30, 50, "walking")], add=True)
    with pytest.raises(ramify.UsageError, match="other examples"):
        motion.learn(workout, tmp_path / "kb", labels=first)
    with pytest.raises(ramify.UsageError, match="Left out new"):
        motion.learn(workout, tmp_path / "kb", labels=[(60, 63, "new")], add=True)
    assert (
        "capitals"
        in motion.learn(workout, tmp_path / "kb", labels=[(80, 90, "Walking")], add=True).warnings[0]
    )


def test_a_crash_while_saving_leaves_the_old_knowledge_base_whole(own_kb, simulate, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(storage, "_write_manifest", fail)
    with pytest.raises(ramify.UsageError, match="No space left"):
        motion.learn(simulate("ann", [("rowing", 20)], labelled=True), own_kb, add=True)
    assert len(storage.load(own_kb).activities) == 5


def test_the_format_has_a_version_and_no_pickle(kb):
    manifest = json.loads((kb / "knowledge.json").read_text())
    with np.load(kb / manifest["arrays"], allow_pickle=False) as arrays:
        assert manifest["format"] == 1 and {array.dtype.kind for array in arrays.values()} == set("fiU")
    assert "cycling,running," in (kb / "pairs.csv").read_text("utf-8")


def test_a_knowledge_base_of_another_method_is_derived_again_from_its_windows(own_kb, kb, example):
    manifest = json.loads((own_kb / "knowledge.json").read_text())
    with np.load(own_kb / manifest["arrays"]) as arrays:
        examples = {name: array for name, array in arrays.items() if ".examples." in name}
    np.savez(own_kb / manifest["arrays"], **examples)
    (own_kb / "knowledge.json").write_text(json.dumps(manifest | {"method": 0}))
    assert named(example / "workout.csv", own_kb) == named(example / "workout.csv", kb)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda manifest, _: manifest.write_text('{"format": 2}'), "Upgrade Ramify"),
        (lambda manifest, _: manifest.write_text("[]"), "is damaged"),
        (
            lambda manifest, _: manifest.write_text(manifest.read_text().replace("arrays-", "../")),
            "is damaged",
        ),
        (lambda manifest, _: manifest.unlink(), "not a knowledge base"),
        (lambda _, arrays: arrays.unlink(), "missing or damaged"),
        (lambda _, arrays: arrays.write_bytes(arrays.read_bytes()[:5000]), "missing or damaged"),
        (lambda _, arrays: np.savez(arrays, **{"0.examples.windows": np.array([{}])}), "missing or damaged"),
    ],
)
def test_a_damaged_knowledge_base_is_named(own_kb, example, damage, message):
    damage(own_kb / "knowledge.json", next(own_kb.glob("arrays-*")))
    with pytest.raises(ramify.UsageError, match=message):
        motion.label(example / "workout.csv", own_kb)


@pytest.mark.parametrize(
    ("plan", "options", "message"),
    [
        ([("walking", 2), ("sitting", 2)], {}, "lasts a whole window"),
        ([("walking", 3), ("sitting", 3)], {}, "needs two whole windows"),
        (TWO, {"window": 0.2}, "longer --window"),
        (TWO, {"window": -1}, "--window"),
        (TWO, {"window": float("nan")}, "--window"),
        (TWO, {"label_column": "acc_x"}, "."),
        (TWO, {"add": True}, "not a knowledge base"),
    ],
)
def test_what_cannot_be_learnt_is_refused_and_leaves_nothing(simulate, tmp_path, plan, options, message):
    with pytest.raises(ramify.UsageError, match=message):
        motion.learn(simulate("ann", plan, labelled=True), tmp_path / "kb", **options)
    assert not (tmp_path / "kb").exists()


def test_a_labels_file_that_names_no_activity_is_named(example, tmp_path):
    (tmp_path / "labels.csv").write_text("start,end,activity\n0,10,unknown\n")
    with pytest.raises(ramify.UsageError, match=r"No row of .*labels.csv names an activity"):
        motion.learn(example / "workout.csv", tmp_path / "kb", labels=tmp_path / "labels.csv")
