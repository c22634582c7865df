"""Writes the recordings in this folder. They are simulated: nobody wore a sensor."""

import random
from pathlib import Path

import numpy as np

COLUMNS = ["time", "acc_x", "acc_y", "acc_z", "gyro_x", "gyro_y", "gyro_z"]
# Steps a second, bounce in m/s², sway in rad/s, and the forward tilt of the device in degrees.
ACTIVITIES = {
    "walking": (1.8, 2.5, 0.6, 5),
    "running": (2.7, 8.0, 1.5, 12),
    "cycling": (1.3, 0.8, 0.3, 35),
    "sitting": (0.3, 0.03, 0.01, 60),
    "standing": (0.3, 0.05, 0.02, 2),
    "rowing": (0.45, 3.0, 1.2, -25),
}


def simulate(person: str, plan: list[tuple[str, float]], rate: float = 25) -> tuple[np.ndarray, list[str]]:
    """Rows of `COLUMNS` for activities that last so many seconds each, and each row's activity."""
    parts, labels = [], []
    for number, (activity, seconds) in enumerate(plan):
        habits = random.Random(f"{person} {activity}")
        noise = np.random.default_rng(random.Random(f"{person} {activity} {number}").getrandbits(32))
        pace, bounce, sway, tilt = ACTIVITIES[activity]
        pace, bounce, sway = (usual * habits.uniform(0.9, 1.1) for usual in (pace, bounce, sway))
        time = np.arange(round(seconds * rate)) / rate
        drifts = np.sin(noise.uniform(0.2, 0.9, (3, 2, 1)) * time + noise.uniform(0, 6, (3, 2, 1))).mean(
            axis=1
        )
        phase, vigour = 2 * np.pi * pace * (time + 0.25 * drifts[0]), 1 + 0.3 * drifts[1]
        tilt = np.radians(tilt + habits.uniform(-3, 3) + 5 * drifts[2])
        up = 9.81 + bounce * vigour * (np.sin(phase) + 0.3 * np.sin(2 * phase + 1))
        ahead, aside = 0.4 * bounce * vigour * np.cos(phase), 0.25 * bounce * np.sin(phase / 2)
        acc = [aside, up * np.cos(tilt) - ahead * np.sin(tilt), up * np.sin(tilt) + ahead * np.cos(tilt)]
        gyro = [sway * vigour * np.sin(phase), 0.6 * sway * np.sin(phase / 2), 0.3 * sway * np.cos(phase / 2)]
        shake = np.repeat([0.04 + 0.1 * bounce, 0.01 + 0.1 * sway], 3)
        parts.append(np.column_stack([*acc, *gyro]) + noise.normal(0, shake * vigour[:, None]))
        labels += [activity] * len(time)
    return np.column_stack([np.arange(len(labels)) / rate, np.vstack(parts)]), labels


def main(folder: Path) -> None:
    lines = [",".join([*COLUMNS, "subject", "activity"])]
    for person in ("simulated-1", "simulated-2", "simulated-3", "simulated-4"):
        rows, labels = simulate(person, [(activity, 16) for activity in ACTIVITIES if activity != "rowing"])
        lines += [f"{_line(row)},{person},{label}" for row, label in zip(rows, labels, strict=True)]
    (folder / "labelled.csv").write_text("\n".join(lines) + "\n")
    plan = [
        ("sitting", 20),
        ("walking", 35),
        ("running", 25),
        ("walking", 15),
        ("rowing", 20),
        ("standing", 10),
    ]
    rows, _ = simulate("simulated-5", plan)
    (folder / "workout.csv").write_text("\n".join([",".join(COLUMNS), *map(_line, rows)]) + "\n")


def _line(row: np.ndarray) -> str:
    return ",".join([*(f"{value:.2f}" for value in row[:4]), *(f"{value:.3f}" for value in row[4:])])


if __name__ == "__main__":
    main(Path(__file__).parent)
