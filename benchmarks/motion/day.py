"""24 hours of six channels at 50 Hz: the command's time and memory, and the features beside TSFEL's."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np

from benchmarks.motion import sets
from ramify.teams.motion.features import FeatureSet

_SAMPLES = 24 * 3600 * 50
_LENGTH = 128
_LIKE_OURS = (
    "Mean,Median,Min,Max,Peak to peak distance,Interquartile range,Standard deviation,Root mean square,"
    "Skewness,Kurtosis,Slope,Mean absolute diff,Zero crossing rate,Autocorrelation,Fundamental frequency,"
    "Spectral centroid,Spectral spread,Spectral skewness,Spectral kurtosis,Spectral entropy,"
    "Max power spectrum,Human range energy,Wavelet entropy,Wavelet energy"
)


def a_day(fold: sets.Fold) -> np.ndarray:
    """The held-out subjects' recordings, drawn at random until they fill it."""
    draw, parts, samples = random.Random(0), [], 0
    while samples < _SAMPLES:
        parts.append(np.hstack([track.values for track in draw.choice(fold.test).tracks.values()]))
        samples += len(parts[-1])
    return np.vstack(parts)[:_SAMPLES]


def time_features(day: np.ndarray, sampled: int) -> None:
    import tsfel

    windows = day.reshape(-1, _LENGTH, 6)
    began = time.perf_counter()
    acc, gyro = (np.ascontiguousarray(windows[..., at : at + 3].swapaxes(1, 2)) for at in (0, 3))
    count = sum(
        FeatureSet(kind, 50.0, True).measure(own, acc).shape[1]
        for kind, own in (("acc", acc), ("gyro", gyro))
    )
    ours = time.perf_counter() - began
    print(f"ramify: {count} features of {len(windows):,} windows in {ours:.1f} s")
    for title, left_out in (("TSFEL", ()), ("TSFEL without wavelets", ("Wavelet",))):
        wanted = {name for name in _LIKE_OURS.split(",") if not name.startswith(left_out)}
        like = {
            domain: {name: one | {"use": "yes"} for name, one in listed.items() if name in wanted}
            for domain, listed in tsfel.get_features_by_domain().items()
        }
        assert sum(map(len, like.values())) == len(wanted)
        began = time.perf_counter()
        table = tsfel.time_series_features_extractor(
            like, list(windows[:sampled]), fs=50, verbose=0, n_jobs=None
        )
        theirs = (time.perf_counter() - began) * len(windows) / sampled
        print(
            f"{title}: {table.shape[1]} features, {theirs:.0f} s scaled from {sampled} windows: "
            f"{theirs / ours:.0f}x"
        )


def time_command(*arguments: object) -> None:
    """A fresh shell starts it, as a forked child would inherit this process's peak memory."""
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, "
        "stderr=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
    )
    command = [sys.executable, "-m", "ramify", "motion", *map(str, arguments), "--json"]
    began = time.perf_counter()
    ended = subprocess.run([sys.executable, "-c", measure, *command], capture_output=True, check=True)
    seconds, answer = time.perf_counter() - began, json.loads(ended.stdout)["answer"]
    print(
        f"{Path(str(arguments[1])).name}: {seconds:.1f} s, {int(ended.stderr) / 1000:.0f} MB. {answer[:50]}"
    )


def main() -> None:
    parser = sets.parser(__doc__)
    parser.add_argument("--sampled", type=int, default=1000, help="windows given to TSFEL")
    args = parser.parse_args()
    fold = next(sets.folds(args, "hapt"))
    day = a_day(fold)
    time_features(day, args.sampled)
    with tempfile.TemporaryDirectory() as temporary, duckdb.connect() as connection:
        folder = Path(temporary)
        os.environ |= {"RAMIFY_HOME": str(folder / "home"), "RAMIFY_CACHE": str(folder / "cache")}
        names = [f"{sensor}_{axis}" for sensor in fold.test[0].tracks for axis in "xyz"]
        connection.register(
            "day", {"time": np.arange(_SAMPLES) / 50, **dict(zip(names, day.T.copy(), strict=True))}
        )
        subjects = ", ".join({str(one.subject) for one in fold.train})
        connection.sql(f"FROM '{args.folder / 'hapt.parquet'}' WHERE subject IN ({subjects})").to_parquet(
            str(folder / "train.parquet")
        )
        time_command("learn", folder / "train.parquet", "--out", folder / "kb")
        for name in ("day.parquet", "day.csv"):
            connection.execute(f"COPY day TO '{folder / name}'")
            time_command(
                "label", folder / name, "--kb", folder / "kb", "--agents", "never", "--out", folder / "out"
            )
        print(f"report.html: {(folder / 'out' / 'report.html').stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
