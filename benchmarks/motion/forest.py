"""The baseline: 200 trees on the features that the sets' README lists."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy import stats
from sklearn.ensemble import RandomForestClassifier

from ramify.teams.motion.cutting import labelled_windows
from ramify.teams.motion.measured import Piece
from ramify.teams.motion.recording import Recording
from ramify.teams.motion.windows import stretches


class Forest:
    def __init__(self, train: Sequence[Recording], rate: float, length: int) -> None:
        self._rate, self._length = rate, length
        pieces, activities = self.labelled(train)
        self._trees = RandomForestClassifier(200, random_state=0, n_jobs=2)
        self._trees.fit(self._features(pieces), activities)
        self.activities = self._trees.classes_

    def labelled(self, recordings: Sequence[Recording]) -> tuple[list[Piece], list[str]]:
        pieces, activities = [], []
        for recording in recordings:
            for stretch in stretches(recording.tracks, self._rate):
                offsets, labels = labelled_windows(recording, stretch, self._length)
                pieces += [Piece(recording, stretch, offsets)] if labels else []
                activities += [label.activity for label in labels]
        return pieces, activities

    def probabilities(self, pieces: Sequence[Piece]) -> np.ndarray:
        return self._trees.predict_proba(self._features(pieces))

    def _features(self, pieces: Sequence[Piece]) -> np.ndarray:
        columns = []
        for sensor in pieces[0].stretch.tracks:
            axes = np.concatenate([one.stretch.windows(sensor, one.offsets, self._length) for one in pieces])
            signals = np.concatenate([axes, np.linalg.norm(axes, axis=1)[:, None]], axis=1).astype(float)
            centred = signals - signals.mean(axis=2, keepdims=True)
            power, hertz = np.abs(np.fft.rfft(centred)) ** 2, np.fft.rfftfreq(self._length, 1 / self._rate)
            power /= power.sum(axis=2, keepdims=True) + 1e-12
            scores = centred / (centred.std(axis=2, keepdims=True) + 1e-12)
            columns += [
                signals.mean(axis=2),
                signals.std(axis=2),
                *np.percentile(signals, [0, 25, 50, 75, 100], axis=2),
                (scores**3).mean(axis=2),
                (scores**4).mean(axis=2),
                np.abs(np.diff(signals)).mean(axis=2),
                hertz[power.argmax(axis=2)],
                power @ hertz,
                stats.entropy(power + 1e-12, axis=2),
                *(
                    power @ ((hertz >= low) & (hertz < high))
                    for low, high in ((0, 1), (1, 3), (3, 5), (5, np.inf))
                ),
                *((scores[:, a] * scores[:, b]).mean(axis=1)[:, None] for a, b in combinations(range(3), 2)),
            ]
        return np.hstack(columns)
