from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ramify.teams.motion.features import FeatureSet
from ramify.teams.motion.knowledge.examples import deal
from ramify.teams.motion.knowledge.pairs import find_rule
from ramify.teams.motion.recording import Track
from ramify.teams.motion.segmenting import smooth
from ramify.teams.motion.windows import stretches

seeded = settings(derandomize=True, deadline=None, max_examples=30)
seeds = st.integers(0, 2**32 - 1)


def measured(window, rate=50.0, kind="acc"):
    feature_set, windows = FeatureSet(kind, rate, True), np.array([window], np.float32)
    [row] = feature_set.measure(windows, windows)
    return dict(zip((feature.name for feature in feature_set.features), row.tolist(), strict=True))


def test_the_features_of_a_known_signal_have_their_textbook_values():
    time = np.arange(200) / 50
    wave = 3 * np.sin(2 * np.pi * 2 * time + 0.1)
    found = measured([0.5 * time - 1, -wave / 3, 9.81 + wave])
    expected = {
        "z mean": 9.81,
        "z standard deviation": 3 / 2**0.5,
        "z range": 6,
        "z kurtosis": 1.5,
        "z main frequency": 2,
        "z spectral centroid": 2,
        "z period": 0.5,
        "z rate of crossing its mean": 4,
        "z power from 1.5 to 3 Hz": 4.5,
        "z RMS rate of change": 3 * 4 * np.pi / 2**0.5,
        "z lag of the first trough of autocorrelation": 0.25,
        "z partial autocorrelation at lag 1": np.cos(4 * np.pi / 50),
        "x slope": 0.5,
        "x angle from the vertical": 90,
        "correlation of y with z": -1,
        "vertical standard deviation": 3 / 2**0.5,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.07)
    assert found["x permutation entropy"] == pytest.approx(0, abs=1e-6)
    assert found["z share of wavelet energy at level 4"] > 0.6  # 1.6 to 3.1 Hz


@seeded
@given(
    seeds,
    st.integers(16, 300),
    st.sampled_from([0, 1e-6, 1, 1e4]),
    st.sampled_from(["acc", "linacc", "gyro"]),
)
def test_every_feature_is_finite_for_any_window(seed, length, size, kind):
    window = np.random.default_rng(seed).normal(0, size, (3, length))
    assert np.isfinite(list(measured(window, length / 2.56, kind).values())).all()


@seeded
@given(seeds)
def test_features_said_not_to_turn_do_not(seed):
    random = np.random.default_rng(seed)
    turn = np.linalg.qr(random.normal(size=(3, 3)))[0]
    acc, gyro = random.normal(size=(2, 1, 3, 128)).astype(np.float32)
    acc[:, 2] += 9.81
    for kind, own in (("acc", acc), ("gyro", gyro)):
        feature_set = FeatureSet(kind, 50.0, True, any_orientation=True)
        turned = feature_set.measure(*((turn @ one).astype(np.float32) for one in (own, acc)))
        assert np.isclose(feature_set.measure(own, acc), turned, rtol=0.01, atol=0.01).mean() > 0.99


@pytest.mark.parametrize("rate", [25, 47, 50, 100, 417])
def test_resampling_keeps_a_slow_wave_and_drops_what_would_alias(rate):
    times = np.arange(10 * rate) / rate
    fast = np.sin(2 * np.pi * 22 * times) if rate > 44 else 0
    values = np.repeat((np.sin(2 * np.pi * 2 * times) + fast)[:, None], 3, axis=1).astype(np.float32)
    [stretch] = stretches({"acc": Track(times, values, rate)}, 25)
    [window] = stretch.windows("acc", np.array([50]), 64)
    assert window[0] == pytest.approx(np.sin(2 * np.pi * 2 * np.arange(50, 114) / 25), abs=0.03)


def test_no_stretch_spans_a_gap_in_any_sensor():
    def track(*spans):
        times = np.concatenate([np.arange(start * 50, end * 50) / 50 for start, end in spans])
        return Track(times, np.zeros((len(times), 3), np.float32), 50)

    found = stretches({"acc": track((0, 10), (12, 30)), "gyro": track((1, 20), (25, 40))}, 50)
    assert [(one.start, round(one.end, 6)) for one in found] == [(1, 10), (12, 20), (25, 30)]


@seeded
@given(seeds, st.integers(1, 6))
def test_smoothing_finds_the_best_path(seed, length):
    random = np.random.default_rng(seed)
    scores, costs = random.uniform(-6, 0, (length, 3)).astype(np.float32), random.uniform(0, 5, 3)

    def worth(path):
        return scores[range(length), path].sum() - sum(costs[b] for a, b in pairwise(path) if a != b)

    best = max(map(worth, product(range(3), repeat=length)))
    assert worth(tuple(smooth(scores, costs))) == pytest.approx(best, abs=1e-4)


@seeded
@given(st.lists(st.lists(st.integers(0, 8), min_size=2, max_size=12), min_size=1, max_size=4))
def test_every_activity_is_left_when_any_fold_is_held_out(subjects_by_activity):
    activities = np.array([at for at, subjects in enumerate(subjects_by_activity) for _ in subjects])
    folds = deal(activities, np.concatenate(subjects_by_activity).astype(str), 5)
    assert all(set(activities[folds != fold]) == set(activities) for fold in folds)


def test_a_feature_that_only_tells_people_apart_loses_to_one_that_holds_for_everyone():
    random = np.random.default_rng(0)
    subjects = np.repeat(np.arange(4), 30)
    first, second = random.normal(size=(2, 120, 20)).astype(np.float32)
    first[:, 7] += 2.5
    first[subjects == 0, 3] += 40
    rule = find_rule(first, second, np.tile(subjects, 2).astype(str))
    assert rule.features[0] == 7 and rule.importance[0] > 0.8
    assert 0.8 < rule.accuracy < 1
