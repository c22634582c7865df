import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import duckdb
import numpy as np
import pytest
import xlsxwriter

from ramify.errors import UsageError
from ramify.files.export import write_result
from ramify.teams.motion.recording import Interval
from ramify.teams.motion.recordings import Found, Layout, looks_like_recordings, read_recordings, sources

G = 9.80665
N = 200
T = np.arange(N) / 50
MOVEMENT = np.stack([2 * np.sin(4 * np.pi * T), np.cos(4 * np.pi * T), 1.5 * np.sin(8 * np.pi * T)], axis=1)
GRAVITY = np.tile([0, 0, G], (N, 1))
ACC = MOVEMENT + GRAVITY
GYRO = MOVEMENT / 2
EPOCH = 1_750_000_000
CLOCK = datetime.fromtimestamp(EPOCH, UTC)


def axes(pattern: str, values: np.ndarray = ACC, letters: str = "xyz") -> dict:
    return {pattern.format(letter): values[:, "xyz".index(letter.lower())].round(6) for letter in letters}


def write(path: Path, columns: dict, separator: str = ",", form=str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = [columns, *([form(cell) for cell in row] for row in zip(*columns.values(), strict=True))]
    path.write_text("".join(separator.join(row) + "\n" for row in rows), encoding="utf-8")
    return path


def stacked(*tables: dict) -> dict:
    return {name: [cell for table in tables for cell in table[name]] for name in tables[0]}


def walk(**constants: object) -> dict:
    return {**{name: [value] * N for name, value in constants.items()}, "time": T, **axes("acc_{}")}


def read(*paths: Path, labels: Path | None = None, **layout: object) -> Found:
    return read_recordings(paths, Layout(**layout), labels)


def names(found: Found) -> list[str]:
    return [recording.name for recording in found.recordings]


def assert_holds(found: Found, **expected: np.ndarray) -> None:
    [recording] = found.recordings
    assert set(recording.tracks) == set(expected)
    for sensor, values in expected.items():
        np.testing.assert_allclose(recording.tracks[sensor].values, values, atol=1e-3)
        assert recording.tracks[sensor].rate == 50


def test_a_table_of_many_recordings_is_split_and_named(tmp_path):
    def part(subject, activity, recording):
        signals = axes("right_arm_acc_{}", ACC / G) | axes("right_arm_gyro_{}", GYRO)
        ids = {"subject": [subject] * N, "activity": [activity] * N, "recording": [recording] * N}
        return ids | {"time": T + 5} | signals

    text = write(tmp_path / "a.csv", stacked(part(2, "walk", "z"), part(1, "sit", "a"), part(2, "run", "a")))
    duckdb.execute(f"COPY (FROM '{text}') TO '{tmp_path / 'b.parquet'}'")
    for path in (text, tmp_path / "b.parquet"):
        found = read(path)
        assert names(found) == ["z", "1/a", "2/a"]
        first = found.recordings[0]
        assert (first.subject, first.labels, first.clock) == ("2", [Interval(5, 9, "walk")], None)
        acc, gyro = first.tracks["right_arm_acc"], first.tracks["right_arm_gyro"]
        np.testing.assert_allclose(acc.values, ACC, atol=1e-4)
        assert acc.times is gyro.times and acc.values.dtype == np.float32 and acc.rate == 50
        assert not found.warnings and len(found.notes) == 4
        assert looks_like_recordings([path])


def test_without_a_recording_column_subjects_and_restarts_split(tmp_path):
    found = read(write(tmp_path / "all.csv", stacked(walk(user="ann"), walk(user="ann"), walk(user="bo"))))
    assert names(found) == ["all-ann-1", "all-ann-2", "all-bo"]
    assert {each.subject for each in read(tmp_path / "all.csv", subject="me").recordings} == {"me"}


@pytest.mark.parametrize(
    "order",
    [
        np.arange(N)[::-1],
        np.r_[0:50, 53, 51, 52, 50, 54:N],
        np.r_[0:10, 11:N, 10],
        np.r_[0:10, 190, 10:190, 191:N],
        np.random.default_rng(0).permutation(N),
    ],
)
def test_rows_out_of_order_are_sorted(tmp_path, order):
    assert_holds(read(write(tmp_path / "a.csv", {name: c[order] for name, c in walk().items()})), acc=ACC)


@pytest.mark.parametrize(
    ("acc", "gyro", "letters", "size"),
    [
        ("Acc{}", "Gyro{}", "XYZ", 1),
        ("a{}", "g{}", "xyz", G),
        ("accel.{}", "w{}", "zyx", G / 1000),
        ("{}_acc", "{}_gyro", "xyz", 1),
        ("ACC_{}", "GYR_{}", "XYZ", 1),
        ("{}-axis (g)", "{}-axis (rad/s)", "xyz", G),
        ("accelerometerAcceleration{}(G)", "gyroRotation{}(rad/s)", "XYZ", G),
        ("gF{}", "w{}", "xyz", G),
        ("acc_{}_mg", "gyro_{} [rad/s]", "xyz", G / 1000),
        ("total_acc_{}", "gyroscope{}", "xyz", G),
        ("linear_acceleration.{}", "angular_velocity.{}", "xyz", 1),
    ],
)
def test_common_column_names_are_known(tmp_path, acc, gyro, letters, size):
    columns = {"t": T} | axes(acc, ACC / size, letters) | axes(gyro, GYRO, letters) | axes("mag_{}", ACC * 5)
    found = read(path := write(tmp_path / "a.csv", columns))
    assert_holds(found, acc=ACC, gyro=GYRO)
    assert not found.warnings and looks_like_recordings([path])


def test_gravity_is_added_back_and_linacc_is_a_last_resort(tmp_path):
    free = axes("userAcceleration.{}", MOVEMENT / G)
    whole = free | axes("gravity.{}", GRAVITY / G) | axes("rotationRate.{}", GYRO)
    assert_holds(read(write(tmp_path / "a.csv", whole), rate=50), acc=ACC, gyro=GYRO)
    both = {"time": T} | axes("gF{}", ACC / G) | axes("a{}", MOVEMENT)
    assert_holds(found := read(write(tmp_path / "b.csv", both)), acc=ACC)
    assert not found.warnings
    assert_holds(found := read(write(tmp_path / "c.csv", axes("acc_{}", MOVEMENT)), rate=50), linacc=MOVEMENT)
    assert "--acc-unit" in found.warnings[0]


def test_a_still_file_takes_its_unit_of_rotation_from_its_like(tmp_path):
    write(tmp_path / "run.csv", walk() | axes("gyro_{}", np.degrees(GYRO)))
    write(tmp_path / "sit.csv", walk() | axes("gyro_{}", np.degrees(GYRO / 50)))
    run, sit = read(tmp_path).recordings
    np.testing.assert_allclose(run.tracks["gyro"].values, GYRO, atol=1e-5)
    np.testing.assert_allclose(sit.tracks["gyro"].values, GYRO / 50, atol=1e-5)


def moments(start: datetime, form: str) -> list[str]:
    return [(start + timedelta(seconds=each)).strftime(form) for each in T]


NAIVE, LATE = CLOCK.replace(tzinfo=None), datetime(1970, 1, 1, 23, 59, 58)
STEPS = np.arange(N)


@pytest.mark.parametrize(
    ("columns", "first", "clock"),
    [
        ({"time": STEPS * 20 + 500}, 0.5, None),
        ({"timestamp": STEPS * 20 + 30_000}, 30, None),
        ({"micros": STEPS * 20_000}, 0, None),
        ({"timestamp": STEPS * 20_000_000 + 1_750 * 10**9}, 1750, None),
        ({"time": T + EPOCH}, 0, CLOCK),
        ({"time": STEPS * 20 + EPOCH * 1000}, 0, CLOCK),
        ({"time": STEPS * 20_000_000 + EPOCH * 10**9}, 0, CLOCK),
        ({"time": STEPS // 50 + EPOCH}, 0, CLOCK),
        ({"time": (STEPS + 30) // 50 + EPOCH}, 0, CLOCK + timedelta(seconds=0.6)),
        ({"time": STEPS // 5 * 100}, 0, None),
        ({"when": moments(NAIVE, "%Y-%m-%d %H:%M:%S.%f")}, 0, NAIVE),
        ({"time": moments(NAIVE + timedelta(hours=2), "%Y-%m-%dT%H:%M:%S.%f+02:00")}, 0, CLOCK),
        ({"time": moments(NAIVE, "%Y-%m-%d %H:%M:%S.%f -0000")}, 0, CLOCK),
        ({"time": moments(LATE, "%H:%M:%S.%f")}, 0, LATE),
        ({"time": [each[:-3] for each in moments(LATE, "%H:%M:%S:%f")]}, 0, LATE),
        ({"date": moments(NAIVE, "%Y-%m-%d"), "time": moments(NAIVE, "%H:%M:%S.%f")}, 0, NAIVE),
        ({"time": [f"00:{each:05.2f}" for each in T]}, 0, None),
        (
            {"sequence": STEPS, "epoch": STEPS * 20 + EPOCH * 1000, "elapsed": T + 1},
            1,
            CLOCK - timedelta(0, 1),
        ),
    ],
)
def test_times_become_seconds(tmp_path, columns, first, clock):
    found = read(write(tmp_path / "a.csv", columns | axes("acc_{}")))
    assert_holds(found, acc=ACC)
    np.testing.assert_allclose(found.recordings[0].tracks["acc"].times, T + first, atol=1e-5)
    assert found.recordings[0].clock == clock


def test_flags_override_what_would_be_guessed(tmp_path):
    columns = {"n": STEPS, "who": ["x"] * N, "doing": [3] * N, "class": ["b"] * N} | axes("c{}") | axes("a{}")
    path = write(tmp_path / "a.csv", columns)
    flags = {"channels": {"hip_acc": ["cx", "cy", "cz"]}, "label_column": "doing", "subject_column": "who"}
    found = read(path, rate=50, **flags)
    assert_holds(found, hip_acc=ACC)
    assert (found.recordings[0].subject, found.recordings[0].labels) == ("x", [Interval(0, 4, "3")])
    assert read(path, time_column="n", time_unit="ms", **flags).recordings[0].tracks["hip_acc"].rate == 1000
    slowed = read(write(tmp_path / "b.csv", walk()), rate=25).recordings[0].tracks["acc"]
    assert (slowed.rate, slowed.times[-1]) == (25, 7.96)


def test_a_label_column_becomes_intervals(tmp_path):
    labels = [" walk "] * 50 + ["walk"] * 25 + [""] * 25 + ["Unknown"] * 25 + ["total"] * 25 + ["sit"] * 50
    [recording] = read(write(tmp_path / "a.csv", {"Label": labels} | walk())).recordings
    assert recording.labels == [Interval(0, 1.5, "walk"), Interval(2.5, 3, "total"), Interval(3, 4, "sit")]


def test_missing_values_are_dropped_from_their_track_only(tmp_path):
    first, second = (walk(recording=name) | axes("gyro_{}", GYRO) for name in "ab")
    first["acc_x"] = ["", "NaN", "inf", *first["acc_x"][3:]]
    second |= {name: [""] * N for name in axes("gyro_{}")}
    found = read(write(tmp_path / "a.csv", stacked(first, second)))
    sizes = [{name: len(track.times) for name, track in each.tracks.items()} for each in found.recordings]
    assert sizes == [{"acc": N - 3, "gyro": N}, {"acc": N}]
    assert "Rows dropped for missing or impossible values in acc of a.csv: 3." in found.warnings


def phyphox_sheets() -> dict[str, dict]:
    return {
        "Accelerometer": {"Time (s)": T + 0.01} | axes("Acceleration {} (m/s^2)"),
        "Gyroscope": {"Time (s)": T + 0.02} | axes("Gyroscope {} (rad/s)", GYRO),
        "Linear Acceleration": {"Time (s)": T} | axes("{} (m/s^2)", MOVEMENT, "XYZ"),
        "Magnetometer": {"Time (s)": T} | axes("{} (µT)", ACC, "XYZ"),
        "meta/device": {"property": ["version", "deviceModel"], "value": ["1.1", "Pixel"]},
        "meta/time": {"event": ["START", "PAUSE"], "experiment time": [0.0, 4.0]}
        | {"system time": [EPOCH + 0.0, EPOCH + 4.0]},
    }


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), ("\t", ","), (";", ","), (";", ".")])
def test_a_phyphox_export_is_one_recording(tmp_path, separator, mark):
    def form(cell):
        return f'"{cell}"' if isinstance(cell, str) else f"{cell:.9E}".replace(".", mark)

    for name, columns in phyphox_sheets().items():
        write(tmp_path / "walk" / f"{name}.csv", {f'"{k}"': v for k, v in columns.items()}, separator, form)
    archive = Path(shutil.make_archive(tmp_path / "walk", "zip", tmp_path / "walk"))
    for paths in ([tmp_path / "walk"], [archive], sorted((tmp_path / "walk").rglob("*.csv"))):
        assert_holds(found := read(*paths), acc=ACC, gyro=GYRO)
        [recording] = found.recordings
        assert (recording.name, recording.clock, found.warnings) == ("walk", CLOCK, [])
        assert [recording.tracks[sensor].times[0] for sensor in ("acc", "gyro")] == [0.01, 0.02]
        assert "Skipped" not in str(found.notes) and looks_like_recordings(paths)


def test_a_phyphox_workbook_is_one_recording(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "walk.xlsx") as book:
        for name, columns in phyphox_sheets().items():
            sheet = book.add_worksheet(name.replace("meta/", "Metadata ").title())
            for position, (header, cells) in enumerate(columns.items()):
                sheet.write_column(0, position, [header, *cells])
    assert_holds(found := read(tmp_path / "walk.xlsx"), acc=ACC, gyro=GYRO)
    assert (names(found), found.recordings[0].clock, found.warnings) == (["walk"], CLOCK, [])


def sensor_logger(folder: Path, **files: np.ndarray) -> dict:
    times = {"time": STEPS * 20_000_000 + EPOCH * 10**9 + 10**8, "seconds_elapsed": (T + 0.1).round(3)}
    for name, values in files.items():
        write(folder / f"{name}.csv", times | axes("{}", values, "zyx"))
    (folder / "Annotation.csv").touch()
    write(folder / "Metadata.csv", {"version": [3], "platform": ["ios"]})
    return times


def test_sensor_logger_exports_get_their_gravity_and_their_watch(tmp_path):
    unused = {"AccelerometerUncalibrated": ACC / G, "Magnetometer": ACC}
    times = sensor_logger(tmp_path / "ios", Accelerometer=MOVEMENT, Gravity=GRAVITY, Gyroscope=GYRO, **unused)
    watch = axes("rotationRate{}", GYRO, "XYZ") | axes("gravity{}", GRAVITY / G, "XYZ")
    write(tmp_path / "ios/WristMotion.csv", times | watch | axes("acceleration{}", MOVEMENT / G, "XYZ"))
    sensor_logger(tmp_path / "android", Accelerometer=MOVEMENT, TotalAcceleration=ACC)
    sensor_logger(tmp_path / "bare", Accelerometer=MOVEMENT)
    assert names(read(tmp_path)) == ["android", "bare", "ios"]
    assert_holds(read(tmp_path / "android"), acc=ACC)
    assert_holds(read(tmp_path / "bare"), linacc=MOVEMENT)
    archive = Path(shutil.make_archive(tmp_path / "ios", "zip", tmp_path / "ios"))
    for paths in ([tmp_path / "ios"], [archive], list((tmp_path / "ios").iterdir())):
        assert_holds(found := read(*paths), acc=ACC, gyro=GYRO, wrist_acc=ACC, wrist_gyro=GYRO)
        [recording] = found.recordings
        assert (recording.clock, recording.tracks["acc"].times[0], found.warnings) == (CLOCK, 0.1, [])


def test_files_with_a_shared_stem_pair_up_on_one_clock(tmp_path):
    for stem in ("walk1", "walk2"):
        write(tmp_path / f"{stem}_acc.csv", {"time": T + EPOCH + 0.5, "label": ["a"] * N} | axes("{}"))
        write(tmp_path / f"{stem}_gyro.csv", {"time": T[::2] + EPOCH} | axes("{}", GYRO[::2]))
    found = read(tmp_path)
    assert names(found) == ["walk1", "walk2"]
    first = found.recordings[0]
    assert [(track.times[0], track.rate) for track in first.tracks.values()] == [(0.5, 50), (0, 25)]
    assert (first.clock, first.labels) == (CLOCK, [Interval(0.5, 4.5, "a")])
    write(tmp_path / "walk2_gyro.csv", {"time": T + EPOCH + 60} | axes("{}", GYRO))
    with pytest.raises(UsageError, match=r"walk2_acc\.csv and walk2_gyro\.csv .* do not overlap"):
        read(tmp_path)


def test_a_folder_is_read_without_its_labels_and_its_knowledge_base(tmp_path):
    for file in ("ann/walk.csv", "bo/walk.csv", "bo/sit.csv", "kb/examples/one.csv"):
        write(tmp_path / file, walk())
    (tmp_path / "kb/knowledge.json").write_text("{}")
    write(tmp_path / "people.csv", {"name": ["Ann"], "age": [31]})
    labels = write(tmp_path / "labels.csv", {"recording": ["sit"], "start": [0], "end": [2], "label": ["a"]})
    found = read(tmp_path, labels=labels)
    assert names(found) == ["ann/walk", "sit", "bo/walk"]
    assert ("Skipped people.csv: no motion sensor." in found.notes) and not found.warnings


@pytest.mark.parametrize(
    ("columns", "layout", "message"),
    [
        ({"time": T} | axes("acc_{}", ACC, "xy"), {}, "only two axes of acc"),
        ({"time": T} | axes("{}"), {}, "a.csv has time, x, y, z. Name the columns"),
        (axes("acc_{}"), {}, "no time column.*--rate"),
        ({"time": STEPS} | axes("acc_{}"), {}, "counts samples.*--rate"),
        ({"time": [5] * N} | axes("acc_{}"), {}, "no times that advance"),
        (walk() | {"timestamp": T * 2}, {}, "disagree.*--time-column"),
        (walk(), {"time_unit": "ns"}, "--time-unit"),
        ({"time": T} | axes("acc_{}", ACC * 1670), {}, "raw counts.*--acc-unit"),
        ({"time": T} | axes("acc_{} (g)"), {}, "header says g.*--acc-unit"),
        (walk() | axes("gyro_{} (rad/s)", GYRO * 200), {}, "header says rad/s.*--gyro-unit"),
        ({"time": T} | {name: [""] * N for name in axes("acc_{}")}, {}, "no samples in a.csv"),
        ({name: [] for name in walk()}, {}, "no samples in a.csv"),
        (walk(), {"label_column": "what"}, "no column 'what'.*--label-column"),
        (walk(), {"channels": {"acc": ["a", "b", "c"]}}, "No table has all of a, b, c"),
        (walk(), {"channels": {"wrist": ["a", "b", "c"]}}, "cannot name a sensor 'wrist'"),
        (walk(), {"channels": {"acc": ["a", "b"]}}, "three different columns"),
        (walk(), {"rate": 0}, "--rate cannot be 0"),
        (walk(), {"rate": float("nan")}, "--rate cannot be nan"),
        (walk(), {"acc_unit": "ft"}, "--acc-unit cannot be 'ft'"),
    ],
)
def test_what_cannot_be_reconciled_is_named(tmp_path, columns, layout, message):
    with pytest.raises(UsageError, match=message):
        read(write(tmp_path / "a.csv", columns), **layout)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_VALUES"])
def test_too_much_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(sources, limit, 100)
    with pytest.raises(UsageError, match="the limit is"):
        read(write(tmp_path / "a.csv", walk()))


def test_other_tables_do_not_look_like_recordings(tmp_path):
    write(tmp_path / "points.csv", axes("{}"))
    write(tmp_path / "model.csv", axes("pos_{}") | axes("rotation_{}") | axes("size_{} (mg)"))
    write(tmp_path / "accounts.csv", {"acc": STEPS, "tax": T, "day": STEPS, "max": T, "weight (g)": T})
    (tmp_path / "broken.parquet").write_text("PAR1")
    assert not looks_like_recordings([tmp_path]) and not looks_like_recordings([tmp_path / "none"])
    assert looks_like_recordings([write(tmp_path / "Gyroscope.csv", axes("{}"))])


@pytest.fixture
def label(tmp_path):
    """Labels a recording of 200 seconds, which starts at 15:06:40 UTC."""
    path = write(tmp_path / "a.csv", {"time": STEPS + EPOCH, "activity": ["old"] * N} | axes("acc_{}"))

    def label(text: str) -> list[Interval]:
        (tmp_path / "labels.csv").write_text(text)
        return read(path, labels=tmp_path / "labels.csv").recordings[0].labels

    return label


@pytest.mark.parametrize(
    "text",
    [
        "start,end,activity\n90,150,sit\n10,90,walk\n150,160,unknown\n160,170,\n",
        "From;To;Label\n10;90;walk\n89,95;150;sit\n",
        "start_ms,end_ms,class\n10000,60000,walk\n50000,90000,walk\n90000,150000,sit\n",
        "start,end,activity\n0:10,1:30,walk\n1:30,2:30,sit\n",
        "start,end,activity\n00:10,01:30,walk\n01:30,02:30,sit\n",
        "start,end,activity\n0:00:10,0:01:30,walk\n0:01:30,0:02:30,sit\n",
        "Start time,End time,Activity\n15:06:50,15:08:10,walk\n15:08:10,15:09:10,sit\n",
        "begin,stop,activity\n2025-06-15T17:06:50+02:00,2025-06-15T17:08:10+02:00,walk\n90,150,sit\n",
        "start,end,activity\n1750000010,1750000090,walk\n1750000090,1750000150,sit\n",
    ],
)
def test_a_labels_file_replaces_the_label_column(label, text):
    assert label(text) == [Interval(10, 90, "walk"), Interval(90, 150, "sit")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("start,end,activity\n0,5,a\n9,7,b\n", r"Row 3 of labels.csv \(9 to 7, b\) ends before"),
        ("start,end,activity\n0,5,a\n4,7,b\n", "Row 3 .* overlaps row 2"),
        ("start,end,activity\n500,600,a\n", "Row 2 .* outside the recording"),
        ("start,end,activity\nsoon,600,a\n", "Row 2 .* cannot be placed"),
        ("recording,start,end,activity\nb,0,5,a\n", "Row 2 .* 'b'. Use one of: a"),
        ("start,activity\n0,a\n", "Give it the columns start, end and activity"),
    ],
)
def test_a_wrong_row_of_labels_is_named(label, text, message):
    with pytest.raises(UsageError, match=message):
        label(text)


def test_labels_for_several_recordings_need_names_or_clocks(tmp_path):
    for name, start in (("a", EPOCH), ("b", EPOCH + 60)):
        write(tmp_path / f"{name}.csv", walk() | {"time": T + start})
    labels = write(tmp_path / "labels.csv", {"start": ["15:07:41"], "end": ["15:07:43"], "label": ["x"]})
    assert [each.labels for each in read(tmp_path, labels=labels).recordings] == [[], [Interval(1, 3, "x")]]
    write(labels, {"start": [1], "end": [3], "label": ["x"]})
    with pytest.raises(UsageError, match=r"Row 2 .* which recording"):
        read(tmp_path, labels=labels)


def test_a_result_can_be_given_back_as_labels(tmp_path):
    ids = ["007", "=a", "12e3", "1234567890123"]
    path = write(tmp_path / "a.csv", stacked(*(walk(recording=name) for name in ids)))
    columns = ["recording", "start", "end", "start_time", "end_time", "seconds", "activity", "runner_up"]
    rows = [[name, 0.5, 2.0, None, None, 1.5, "-up", "sit"] for name in ids]
    files = write_result(columns, rows, tmp_path / "out", "segments", [])
    resaved = tmp_path / "resaved.csv"
    text = files[0].read_text(encoding="utf-8")
    resaved.write_text(
        text.replace('"007"', "7").replace("12e3", "1.20E+04").replace(ids[3], "1.23457E+12"),
        encoding="utf-8",
    )
    for labels in (*files, resaved):
        found = read(path, labels=labels)
        assert [each.labels for each in found.recordings] == [[Interval(0.5, 2, "-up")]] * 4
