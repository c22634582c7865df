"""Statistics of a signal's rhythm: its spectrum, how that changes, its autocorrelation and its wavelets."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ramify.teams.motion.features.feature import Floats, Measures, Statistic, dot, entropy, mean, ratio

_BANDS = ((0, 0.5), (0.5, 1.5), (1.5, 3), (3, 5), (5, 8), (8, 15))
_SMALL_POWER = 1e-5
_PEAK_WIDTH_HZ = 0.5
_WAVELET_LEVELS = 5
_DAUBECHIES_4 = (
    0.23037781,
    0.71484657,
    0.63088077,
    -0.02798377,
    -0.18703481,
    0.03084138,
    0.03288301,
    -0.0105974,
)


def spectrum(centred: Floats, rate: float) -> Measures:
    length = centred.shape[-1]
    power = _power(centred, 2 * length) / np.float32(length * length)
    hertz = np.fft.rfftfreq(2 * length, 1 / rate).astype(np.float32)
    total = mean(power) * power.shape[-1]
    shares = ratio(power, total[..., None])
    for low, high in _BANDS:
        if low < rate / 2:
            band = dot(power, ((hertz >= low) & (hertz < high)).astype(np.float32))
            yield Statistic(f"power from {low} to {high} Hz", "({})²", _SMALL_POWER), band
            yield Statistic(f"share of power from {low} to {high} Hz", "", 0.05), ratio(band, total)
    first = hertz[shares.argmax(axis=-1)]
    others = np.where(np.abs(hertz - first[..., None]) > _PEAK_WIDTH_HZ, shares, 0)
    yield Statistic("main frequency", "Hz", 1.0, True), first
    yield Statistic("share of power at the main frequency", "", 0.01), shares.max(axis=-1)
    yield Statistic("second frequency", "Hz", 1.0), hertz[others.argmax(axis=-1)]
    yield Statistic("share of power at the second frequency", "", 0.01), others.max(axis=-1)
    centroid = dot(shares, hertz)
    apart = hertz - centroid[..., None]
    weighted = shares * apart * apart
    variance = dot(shares, apart * apart)
    yield Statistic("spectral centroid", "Hz", 0.5), centroid
    yield Statistic("spectral spread", "Hz", 0.5), np.sqrt(variance)
    yield Statistic("spectral skewness", "", 1.0), ratio(dot(weighted, apart), variance * np.sqrt(variance))
    yield Statistic("spectral kurtosis", "", 1.0), ratio(dot(weighted, apart * apart), variance * variance)
    yield Statistic("spectral entropy"), entropy(shares)
    yield from _autocorrelation(np.fft.irfft(power)[..., : length * 3 // 4].astype(np.float32), rate)


def spectrum_over_time(centred: Floats, rate: float) -> Measures:
    """Five frames, each a third of the window. Their mean power is Welch's estimate."""
    size = centred.shape[-1] // 3
    frames = sliding_window_view(centred, size, axis=-1)[..., :: size // 2, :][..., :5, :]
    taper = np.hanning(size + 2)[1:-1].astype(np.float32)
    power = _power((frames - mean(frames)[..., None]) * taper, size)
    hertz = np.fft.rfftfreq(size, 1 / rate).astype(np.float32)
    totals = mean(power) * power.shape[-1]
    shares = ratio(power, totals[..., None])
    welch = ratio(power.sum(axis=-2), totals.sum(axis=-1)[..., None])
    levels = np.log(totals + np.float32(_SMALL_POWER))
    yield Statistic("entropy of the averaged spectrum"), entropy(welch)
    yield Statistic("unevenness of power over time", "", 0.2), levels.std(axis=-1)
    yield Statistic("growth of power over time", "", 1.0), levels[..., -1] - levels[..., 0]
    for words, unit, values in (("centroid", "Hz", dot(shares, hertz)), ("entropy", "", entropy(shares))):
        yield Statistic(f"mean short-time spectral {words}", unit, 0.5), mean(values)
        yield Statistic(f"variation of short-time spectral {words}", unit, 0.1), values.std(axis=-1)


def wavelets(centred: Floats) -> Measures:
    packets = centred @ _packet_basis(centred.shape[-1])
    packets = packets.reshape(*packets.shape[:-1], 2**_WAVELET_LEVELS, -1)
    energy = dot(packets, packets)
    shares = ratio(energy, energy.sum(axis=-1)[..., None])
    yield Statistic("wavelet packet entropy"), entropy(shares)
    for level in range(1, _WAVELET_LEVELS + 1):
        first = 2 ** (_WAVELET_LEVELS - level)
        share = shares[..., first : 2 * first].sum(axis=-1)
        yield Statistic(f"share of wavelet energy at level {level}", "", 0.05), share


def _autocorrelation(sums: Floats, rate: float) -> Measures:
    curve = ratio(sums, sums[..., :1])
    lags = (np.arange(curve.shape[-1]) / rate).astype(np.float32)
    negative, rising = curve < 0, np.diff(curve, axis=-1, append=np.float32(2)) > 0
    negative[..., -1] = True
    zero, trough = negative.argmax(axis=-1), rising.argmax(axis=-1)
    later = np.where(np.arange(curve.shape[-1]) >= zero[..., None], curve, -1)
    yield Statistic("lag of the first zero of autocorrelation", "s", 0.05), lags[zero]
    yield Statistic("lag of the first trough of autocorrelation", "s", 0.05), lags[trough]
    yield Statistic("lowest autocorrelation"), curve.min(axis=-1)
    yield Statistic("period", "s", 0.2, True), lags[later.argmax(axis=-1)]
    yield Statistic("regularity", is_plain=True), later.max(axis=-1)


def _power(signal: Floats, size: int) -> Floats:
    transform = np.fft.rfft(signal, size)
    return (transform.real**2 + transform.imag**2).astype(np.float32, copy=False)


@cache
def _packet_basis(length: int) -> Floats:
    """The whole transform as one matrix, for a window padded with zeros and taken as periodic."""
    low = np.array(_DAUBECHIES_4)
    high = low[::-1] * (-1) ** np.arange(len(low))
    packets = [np.eye(length, -(-length // 2**_WAVELET_LEVELS) * 2**_WAVELET_LEVELS)]
    for _ in range(_WAVELET_LEVELS):
        packets = [
            np.sum([tap * np.roll(packet, -at, axis=1)[:, ::2] for at, tap in enumerate(taps)], axis=0)
            for packet in packets
            for taps in (low, high)
        ]
    return np.hstack(packets).astype(np.float32)
