import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ramify.teams.motion.recordings.timing import rate_of, spread, stretches, usual_step

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


@seeded
@given(
    rate=st.floats(5, 400),
    jitter=st.floats(0, 0.3),
    gaps=st.lists(st.floats(2, 1000), max_size=4),
    seed=st.integers(0, 1000),
)
def test_the_rate_survives_jitter_and_gaps(rate, jitter, gaps, seed):
    random = np.random.default_rng(seed)
    times = (np.arange(2000) + random.uniform(-jitter, jitter, 2000)) / rate
    for gap in gaps:
        times[random.integers(1, 2000) :] += gap
    assert rate_of(spread(times)) == pytest.approx(rate, rel=0.005)


@seeded
@given(rate=st.integers(5, 250), decimals=st.integers(0, 4), start=st.floats(0, 1000))
def test_the_rate_survives_rounded_timestamps(rate, decimals, start):
    true = start + np.arange(30 * rate) / rate
    times = spread(np.floor(true * 10**decimals + 0.5) / 10**decimals)
    assert (np.diff(times) > 0).all()
    assert np.abs(times - true).max() <= 1.5 * 10**-decimals
    assert rate_of(times) == pytest.approx(rate, rel=0.005)


@seeded
@given(lengths=st.lists(st.integers(20, 400), min_size=1, max_size=5), rate=st.integers(10, 200))
def test_each_restart_begins_a_stretch(lengths, rate):
    times = np.concatenate([np.arange(length) / rate for length in lengths])
    assert [len(rows) for rows in stretches(times, usual_step(times))] == lengths


def test_samples_that_arrive_in_bursts_are_spread():
    rows = np.arange(1000)
    times = spread(rows // 10 * 0.2 + rows % 10 * 0.0005)
    np.testing.assert_allclose(times, rows / 50, atol=1e-9)


def test_lost_samples_do_not_lower_the_rate():
    assert rate_of(np.flatnonzero(np.random.default_rng(0).random(5000) > 0.05) / 50) == 50
