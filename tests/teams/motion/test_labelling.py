import json
import re
import runpy
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ramify
from ramify import motion
from ramify.cli.main import main
from ramify.files.own_results import REPORT_RECORD, Record
from ramify.teams.motion import comparing
from ramify.teams.motion.explaining import check_numbers
from ramify.teams.motion.novelty import _beside_each_other
from ramify.teams.motion.results import Spread

PLAN = [("walking", 20), ("running", 20), ("sitting", 20)]
NAMES = ["walking", "running", "sitting"]


def label(data, kb, **options):
    return motion.label(data, kb, agents="never", **options)


def named(labelling):
    return [segment.activity for segment in labelling.segments]


def renamed(table, change):
    return {new: column for name, column in table.items() if (new := change(name))}


def test_the_example_files_are_what_the_simulator_writes(example, tmp_path):
    runpy.run_path(str(example / "simulate.py"))["main"](tmp_path)
    for file in tmp_path.iterdir():
        pd.testing.assert_frame_equal(pd.read_csv(file), pd.read_csv(example / file.name), atol=0.011)


def test_the_readme_example_needs_no_model_and_each_stage_is_a_node(example, tmp_path, capsys):
    assert main(["motion", "learn", str(example / "labelled.csv"), "--out", str(tmp_path / "kb")]) == 0
    capsys.readouterr()
    assert (
        main(["motion", "label", str(example / "workout.csv"), "--kb", str(tmp_path / "kb"), "--json"]) == 0
    )
    printed = capsys.readouterr()
    result = json.loads(printed.out)
    segments = result["segments"]
    assert [one["activity"] for one in segments] == [
        "sitting",
        "walking",
        "running",
        "walking",
        "unknown",
        "standing",
    ]
    assert [one["start"] for one in segments] == pytest.approx([0, 20, 55, 80, 95, 115], abs=2)
    assert [one["end"] for one in segments] == [*(one["start"] for one in segments[1:]), 125]
    assert {one["decided_by"] for one in segments} == {"evidence"} and result["usage"]["model_calls"] == 0
    assert all(one["runner_up"] and one["evidence"] and one["recording"] == "workout" for one in segments)
    stages = ["retrieve", "select features", "prune", "select finer features", "decide and explain"]
    assert [line.strip() for line in printed.err.splitlines() if line.strip() in stages] == stages


def test_a_reader_can_recompute_the_figures_in_the_evidence(kb, simulate, example):
    table = simulate("ann", [("running", 20)])
    del table["gyro_x"], table["gyro_y"], table["gyro_z"]
    [segment] = label(table, kb).segments
    examples = pd.read_csv(example / "labelled.csv")
    statistics = {
        "mean": np.mean,
        "standard deviation": np.std,
        "range": np.ptp,
        "maximum": np.max,
        "minimum": np.min,
    }
    statistics |= {"mean rate of change": lambda signal: np.abs(np.diff(signal)).mean() * 25}
    checked = [one for one in segment.evidence if one.feature[0] in "xyz" and one.feature[2:] in statistics]
    assert checked
    for one in checked:
        column, statistic = f"acc_{one.feature[0]}", statistics[one.feature[2:]]
        own = [statistic(table[column][at : at + 64]) for at in (*range(0, 437, 32), 436)]
        assert one.value == pytest.approx(np.median(own), rel=0.005)
        for activity, spread in one.candidates.items():
            runs = examples[examples.activity == activity].groupby("subject")[column]
            theirs = [statistic(run.to_numpy()[at : at + 64]) for _, run in runs for at in range(0, 337, 64)]
            assert spread.figures() == pytest.approx(np.percentile(theirs, [10, 25, 50, 75, 90]), rel=0.01)
        assert one.text in segment.explanation


def test_an_explanation_with_a_wrong_number_is_never_shown(kb, simulate, monkeypatch):
    figure = comparing.figure
    monkeypatch.setattr(comparing, "figure", lambda value, unit="": figure(value * 1.37 + 0.0123, unit))
    with pytest.raises(ramify.Rejected, match="not among the measured figures"):
        label(simulate("ann", PLAN), kb)


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("x power from 3 to 5 Hz is -2.46, against 1.1 to 5.5 for sport 7", True),
        ("about -2.5, and 9 examples agree", True),
        ("it is 2.46", False),
        ("it is -2.47", False),
        ("its range is 1.1-5.5", True),
        ("7 examples agree", False),
    ],
)
def test_only_measured_numbers_pass_the_check(text, passes):
    spreads = {"sport 7": Spread(1.1, 2.2, 3.3, 4.4, 5.5)}
    evidence = [comparing.compared("acc", "x power from 3 to 5 Hz", "", -2.46, spreads)]
    if passes:
        assert check_numbers(text, evidence, [], [9]) is None
    else:
        with pytest.raises(ramify.Rejected):
            check_numbers(text, evidence, [], [9])


@pytest.mark.parametrize("rate", [12, 100, 203])
def test_another_rate_in_g_with_uneven_times_gives_the_same_labels(kb, simulate, rate):
    table = simulate("ann", PLAN)
    steps = np.arange(60 * rate - 8)
    times = (steps + np.random.default_rng(0).uniform(-0.2, 0.2, len(steps)) * (steps > 0)) / rate
    grid = np.arange(1500 * 40) / 1000
    spectra = {name: np.fft.rfft(column) * (np.arange(751) < 30 * rate) for name, column in table.items()}
    dense = {name: np.fft.irfft(spectrum, len(grid)) * 40 for name, spectrum in spectra.items()}
    other = {
        name: np.interp(times, grid, column) / (9.81 if "acc" in name else 1)
        for name, column in dense.items()
    }
    labelling = label(other | {"time": times}, kb)
    assert named(labelling) == NAMES
    assert any("slowed to match" in warning for warning in labelling.warnings) == (rate < 25)


def test_nothing_is_said_about_a_gap(kb, simulate):
    table = simulate("ann", [("walking", 60)])
    labelling = label({name: np.delete(column, np.s_[500:1000]) for name, column in table.items()}, kb)
    assert [(one.start, one.end, one.activity) for one in labelling.segments] == [
        (0, 20, "walking"),
        (40, 60, "walking"),
    ]
    assert "about 20 s are left out" in labelling.warnings[0]


@pytest.mark.parametrize("missing", ["gyro", "acc"])
def test_a_missing_sensor_is_named_and_the_other_decides(kb, simulate, missing):
    labelling = label(renamed(simulate("ann", PLAN[:2]), lambda name: missing not in name and name), kb)
    assert named(labelling) == NAMES[:2] and f"no {missing}" in labelling.warnings[0]


def test_acceleration_without_gravity_is_compared_without_it(kb, simulate):
    table = simulate("ann", [("running", 20)])
    labelling = label({name: column - column.mean() * ("acc" in name) for name, column in table.items()}, kb)
    assert named(labelling) == ["running"] and any("postures" in warning for warning in labelling.warnings)


def test_a_device_worn_another_way_round_is_noticed(kb, simulate):
    turned = renamed(
        simulate("ann", PLAN[:2]),
        lambda name: name.translate(str.maketrans("xyz", "yzx")).replace("gzro", "gyro"),
    )
    labelling = label(turned, kb)
    assert named(labelling) == NAMES[:2] and "another way round" in labelling.warnings[0]
    assert max(one.confidence for one in label(turned, kb, orientation="same").segments) < 0.5


def test_places_are_matched_or_the_mismatch_is_named(simulate, tmp_path):
    def at(place, table):
        return renamed(table, lambda name: f"{place}_{name}" if name[-2:] in ("_x", "_y", "_z") else name)

    motion.learn(at("waist", simulate("ann", PLAN, labelled=True)), tmp_path / "kb")
    new = simulate("ann", PLAN)
    assert named(label(new, tmp_path / "kb")) == NAMES
    with pytest.raises(ramify.UsageError, match=r"has hip_acc, hip_gyro.*has waist_acc.*--place waist"):
        label(at("hip", new), tmp_path / "kb")
    assert named(label(at("hip", new), tmp_path / "kb", place="waist")) == NAMES


def test_a_rate_that_is_too_low_is_refused(kb, simulate):
    with pytest.raises(ramify.UsageError, match="2 samples a second"):
        label(simulate("ann", PLAN, rate=2), kb)


def test_a_recording_too_short_to_label_is_still_listed(kb, simulate, save, tmp_path):
    files = [
        save(f"{name}.csv", simulate("ann", [("running", length)])) for name, length in (("a", 1), ("b", 2))
    ]
    first, second = label(files, kb, out=tmp_path / "out").segments
    assert (first.activity, first.end, second.end) == ("unknown", 1, 2) and "too short" in first.explanation
    assert "running" in (second.activity, second.runner_up)
    assert named(label(files[0], kb, out=tmp_path / "out")) == ["unknown"]


def test_arrays_and_data_frames_are_read_like_files(kb, simulate, tmp_path):
    frame = pd.DataFrame(simulate("ann", PLAN))
    array = frame.drop(columns="time").to_numpy()
    assert named(label(array, kb, rate=25)) == NAMES
    assert named(label({"acc": array[:, :3], "gyro": array[:, 3:]}, kb, rate=25)) == NAMES
    assert named(label(array[:, ::-1], kb, rate=25, columns=list(frame.columns[:0:-1]))) == NAMES
    assert named(label(array.astype(">f4"), kb, rate=25, columns=frame.columns[1:])) == NAMES
    assert named(label(array.reshape(3, 500, 6), kb, rate=25)) == NAMES
    frame.index = pd.Timestamp("2026-03-01 09:00") + pd.to_timedelta(frame.pop("time"), unit="s")
    last = label(frame, kb).segments[-1]
    assert (last.end, last.end_time.isoformat()) == (60, "2026-03-01T09:01:00")

    intervals = [(0, 20, "walking"), (20, 40, "running"), (40, 60, "sitting")]
    as_frame = pd.DataFrame(intervals, columns=["start", "end", "activity"])
    for data, labels in (
        (array, np.repeat(NAMES, 500)),
        (array, pd.Series(np.repeat(NAMES, 500), dtype="category")),
        (array, intervals),
        (array, as_frame),
        (array, label(array, kb, rate=25).segments),
        (array.reshape(3, 500, 6), NAMES),
    ):
        learning = motion.learn(data, tmp_path / "kb", labels=labels, rate=25, replace=True)
        assert set(learning.activities) == set(NAMES) and set(learning.activities.values()) <= {7, 8}


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (np.zeros((3, 500)), {"rate": 25}, "shape"),
        (None, {}, "Give paths"),
        ([], {}, "Give paths"),
        ([np.ones((9, 3)), np.ones((8, 3))], {}, "different lengths"),
        ({"acc_x": [1, 2], "acc_y": [1]}, {}, "one length"),
        (np.ones((500, 3)) * 5.7, {}, "rate"),
        (np.ones((500, 3)) * 5.7, {"rate": 25, "agents": "sometimes"}, "agents"),
        (np.ones((500, 3)) * 5.7, {"rate": 25, "orientation": "up"}, "orientation"),
        (np.ones((500, 3)) * 5.7, {"rate": 25, "max_reviews": -1}, "max.reviews"),
        ("no such file.csv", {}, "no such file"),
    ],
)
def test_bad_arguments_are_named(kb, data, options, message):
    with pytest.raises(ramify.UsageError, match=message):
        motion.label(data, kb, **options)


def test_names_stay_text_in_the_report_and_the_table(simulate, save, tmp_path):
    names = {"walking": '<script src="//x">', "running": "=1+1", "sitting": "7"}
    table = simulate("ann", PLAN, labelled=True)
    table |= {"activity": [names[name] for name in table["activity"]], "recording": ['"><img src=x>'] * 1500}
    file = save("odd.csv", table)
    motion.learn(file, tmp_path / "kb")
    assert named(label(file, tmp_path / "kb", out=tmp_path / "out")) == list(names.values())
    page, tags = (tmp_path / "out" / "report.html").read_text("utf-8"), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page)
    assert not [tag for tag, attributes in tags if tag in ("script", "img", "link") or "src" in attributes]
    links = [attributes["href"] for _, attributes in tags if "href" in attributes]
    assert (
        links == [f"#{attributes['id']}" for _, attributes in tags if "id" in attributes] and len(links) == 3
    )
    assert len(re.findall('class="box"', page)) >= 3 * 2 * 3 and 'class="signal' in page
    assert ",'=1+1," in (tmp_path / "out" / "segments.csv").read_text("utf-8")


def test_labelling_again_keeps_a_table_that_was_corrected(kb, example, tmp_path):
    assert not [
        warning for _ in range(2) for warning in label(example / "workout.csv", kb, out=tmp_path).warnings
    ]
    corrected = (tmp_path / "segments.csv").read_bytes().replace(b",unknown,", b",rowing,")
    (tmp_path / "segments.csv").write_bytes(corrected)
    assert "kept as segments-edited-1.csv" in label(example / "workout.csv", kb, out=tmp_path).warnings[0]
    assert (tmp_path / "segments-edited-1.csv").read_bytes() == corrected


@pytest.mark.parametrize("value", [160, 9999, 3.4e38])
def test_one_wild_sample_does_not_spoil_a_segment(kb, simulate, value):
    table = simulate("ann", [("walking", 30)])
    table["acc_x"][400] = value
    labelling = label(table, kb)
    assert named(labelling) == ["walking"] and labelling.segments[0].confidence > 0.9
    assert any("impossible" in warning for warning in labelling.warnings) == (value > 160)


def test_a_dead_sensor_is_left_out(kb, simulate):
    labelling = label(
        {name: column * ("gyro" not in name) for name, column in simulate("ann", PLAN).items()}, kb
    )
    assert named(labelling) == NAMES and "gyro never changes" in labelling.warnings[0]


def test_a_known_activity_between_two_new_ones_is_found(example, tmp_path):
    examples = pd.read_csv(example / "labelled.csv")
    motion.learn(examples[examples.activity.isin(["walking", "sitting"])], tmp_path / "kb")
    assert named(label(example / "workout.csv", tmp_path / "kb"))[:5] == [
        "sitting",
        *["walking", "unknown"] * 2,
    ]


def test_a_correction_of_only_the_clock_time_is_not_ignored_in_silence(kb, simulate, tmp_path):
    table = simulate("ann", PLAN)
    table["time"] = table["time"] + 1_772_355_600  # 09:00 UTC
    label(table, kb, out=tmp_path)
    segments = pd.read_csv(tmp_path / "segments.csv")
    for changed in (False, True):
        warnings = motion.learn(table, tmp_path / "kb", labels=segments).warnings
        assert any("clock times differ: 1" in warning for warning in warnings) is changed
        segments.loc[0, "start_time"] = "2026-03-01T09:00:07+00:00"


def test_a_segment_unlike_the_same_persons_others_of_its_name_loses_confidence_but_keeps_the_name():
    alike, apart = (
        _beside_each_other(np.array(given), np.full(3, 8.0)) for given in ([1, 1.1, 1], [-2, 1.1, -2])
    )
    assert (alike < 0).all() and (apart > 0).tolist() == [False, True, False] and apart.max() <= 1


def test_a_research_report_in_the_same_folder_would_not_take_the_segments_for_its_own(tmp_path):
    examples = Path(__file__).parents[3] / "examples" / "simulated_motion"
    ramify.motion.learn(examples / "labelled.csv", tmp_path / "kb")
    ramify.motion.label(examples / "workout.csv", tmp_path / "kb", agents="never", out=tmp_path / "out")
    assert (tmp_path / "out" / "segments.csv").exists()
    assert Record(tmp_path / "out", REPORT_RECORD).names() == []
