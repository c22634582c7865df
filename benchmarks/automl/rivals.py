"""A rival's predictions. It is run by the Python that has the rival, so it imports nothing of Ramify.

python rivals.py flaml|boosting TASK_JSON SECONDS TRAIN.csv TEST.csv PREDICTIONS.csv
"""

import json
import sys

import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import f1_score


def weighted_f1_loss(x, y, estimator, *_, **__):
    """FLAML has no weighted F1 of its own."""
    return 1 - f1_score(y, estimator.predict(x), average="weighted"), {}


def main() -> None:
    rival, task, seconds, train_file, test_file, out = sys.argv[1:]
    task = json.loads(task)
    is_regression = task["task"] == "regression"
    train = pd.read_csv(train_file, dtype=None if is_regression else {task["target"]: str})
    y = train.pop(task["target"]).to_numpy(float if is_regression else object)
    x = pd.concat([train, pd.read_csv(test_file)], ignore_index=True)
    x = x.astype(dict.fromkeys(x.select_dtypes(exclude=["number", "bool"]), "category"))
    x.columns = [f"column_{at}" for at in range(x.shape[1])]  # LightGBM refuses some names
    if rival == "flaml":
        from flaml import AutoML

        model = AutoML()
        model.fit(
            x[: len(y)],
            y,
            task="regression" if is_regression else "classification",
            metric={"f1_macro": "macro_f1", "f1_weighted": weighted_f1_loss, "rmse": "rmse"}[task["metric"]],
            time_budget=float(seconds),
            n_jobs=-1,
            seed=0,
            verbose=0,
        )
    else:
        kind = HistGradientBoostingRegressor if is_regression else HistGradientBoostingClassifier
        model = kind(random_state=0).fit(x[: len(y)], y)
    pd.DataFrame({"prediction": model.predict(x[len(y) :])}).to_csv(out, index=False)


if __name__ == "__main__":
    main()
