"""What code makes of the Python that a model writes."""

import pandas as pd
import pytest
from scipy import stats

from ramify.teams.data.pipelines.desk import Fault
from ramify.teams.data.pipelines.forms import blanks_in
from ramify.teams.data.pipelines.ways.python_mending import Script

PEOPLE = (
    "Age,Fee Paid,Size,Name,Seen\n20,1,3 kg,a,1700000000\n,4,12 kg,b,1700003600\n"
    "30,2,5 kg,c,1700007200\n70,9,1 kg,d,1700010800\n"
)


@pytest.fixture
def result_of(bench, tmp_path):
    """Runs the mended function here, as the code is the test's own."""

    def result_of(code, asked=""):
        script = Script(code, {"df": bench(people=PEOPLE).facts("people")})
        script.mend(asked, blanks_in(asked))
        exec(script.as_step({"df": "people"}), names := {})
        return names["build"](pd.read_csv(tmp_path / "in" / "people.csv"))

    return result_of


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("df = pd.read_csv('data.csv')\nresult = df['fee_paid'].sum()\nprint(result)", 16),
        ("df['Age'].fillna(0, inplace=True)\nresult = df['Age'].mean()", 30),
        ("df['Age'] = df['Age'].fillna(method='ffill')\nresult = df['Age'].sum()", 140),
        ("result = df.corr().shape", (3, 3)),
        ("result = pd.to_numeric(df['Size']).max()", 12),
        ("result = df['Fee Paid'].str.replace('$', '').astype(float).max()", 9),
        ("result = pd.to_datetime(df['Seen']).dt.year.max()", 2023),
        ("result = skew(df['Age'])", stats.skew([20, 30, 70])),
        ("result = stats.zscore(df['Age']).abs().max()", stats.zscore([20, 30, 70]).max()),
        ("result = df['Age'].transform(stats.zscore).max()", stats.zscore([20, 30, 70]).max()),
        (
            "df['Age'] = df['Age'].dropna()\nresult = stats.pearsonr(df['Age'], df['Fee Paid'])[0]",
            stats.pearsonr([20, 30, 70], [1, 2, 9])[0],
        ),
        ("result = mean_squared_error(df['Fee Paid'], df['Fee Paid'] + 2, squared=False)", 2),
    ],
)
def test_code_for_other_libraries_or_other_data_is_mended(result_of, code, expected):
    assert result_of(code) == pytest.approx(expected)


def test_a_bins_edge_goes_to_the_range_that_begins_there(result_of):
    code = "result = pd.cut(df['Age'], bins=[0, 20, 30, 99], labels=['a', 'b', 'c']).dropna().tolist()"
    assert result_of(code, "Band them: a (0-19), b (20-29) or c") == ["b", "c", "c"]
    assert result_of(code, "Band them: a (0-20), b (21-30) or c") == ["a", "b", "c"]


@pytest.mark.parametrize(
    "code",
    [
        "spread = df['Fee Paid'].std()",
        "result = df['Fee Paid'].std()",
        "result = {'sd': round(df['Fee Paid'].std(), 1)}",
    ],
)
def test_the_result_takes_the_form_that_was_asked_for(result_of, code):
    asked = "Give the population standard deviation as spread: <number>, to 3 decimal places"
    assert result_of(code, asked) == {"spread": 3.082}


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("result = 42", "uses none of the tables"),
        ("df.head()", "must end by setting result"),
        ("result = (", "not Python"),
    ],
)
def test_code_that_cannot_be_a_step_is_refused(result_of, code, complaint):
    with pytest.raises(Fault, match=complaint):
        result_of(code)
