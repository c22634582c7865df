import random
import statistics

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from ramify.teams.data.catalogue import literal
from ramify.teams.data.pipelines.desk import Fault
from ramify.teams.data.pipelines.operators import OPERATORS
from ramify.teams.data.pipelines.operators.applying import apply_calls, usage
from ramify.teams.data.pipelines.operators.calls import read_calls, unquoted

LOG = (
    "id,state,seen\n2,new,2025-01-03\n1,old,2025-01-01\n1,new,2025-01-09\n"
    "2,old,2025-01-02\n1,new,2025-01-09\n"
)
GAPS = "team,day,score\na,3,\nb,1,10\na,1,1\nb,2,\na,2,5\n"


def column(table, name):
    return [row[table[0].index(name)] for row in table[1:]]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text(max_size=12), min_size=1, max_size=4))
def test_any_text_survives_as_an_argument(texts):
    [call] = read_calls(f"keep(t, {', '.join(map(literal, texts))})")
    assert list(map(unquoted, call.arguments[1:])) == texts


def test_every_operator_explains_itself():
    assert all(usage(operator).partition("): ")[2] for operator in OPERATORS.values())


@pytest.mark.parametrize(
    ("calls", "complaint"),
    [
        ("explode(t)", "There is no operator explode"),
        ("keep(nothing, 1)", "There is no table nothing"),
        ("fill(t, height, 0)", "t has no column height. It has team, day, score"),
        ("fill(t, score, 0, how = up)", "fill has no setting how"),
        ("fill(t, score)", "The form is fill"),
        ("compute(t, all = sum(score))", "must be about one row"),
        ("keep(t, 1); DROP TABLE t; --)", "not a"),
        ("", "has no call"),
        ("stack(t)", "Name the tables"),
        ("outliers(t, team)", "team does not hold numbers"),
    ],
)
def test_a_bad_call_is_explained(operate, calls, complaint):
    with pytest.raises(Fault, match=complaint):
        operate(calls, t=GAPS)


def test_the_latest_row_of_each_key_stays_and_the_others_are_rejected_with_a_reason(operate):
    table = operate("deduplicate(t, by = [id], keep = last, order = seen)", t=LOG)
    assert table[1:] == [[2, "new", "2025-01-03"], [1, "new", "2025-01-09"]]
    rejected = operate.bench.builder.database.query("SELECT rejected_because FROM deduplicated_t_rejected")
    assert rejected.rows == [["another row has the same id"]] * 3
    assert operate.bench.desk.steps[-1].key == ["id"]


def test_only_exact_copies_go_unless_the_person_says_otherwise(operate):
    assert column(operate("deduplicate(t)", t=LOG), "state") == ["new", "old", "new", "old"]
    [doubt] = operate.bench.doubts
    assert "In 2 rows of t, id is that of another row" in doubt.question


def test_rows_with_no_key_are_not_copies_of_each_other(operate):
    table = operate("deduplicate(t, by = [mail])", t="mail,n\na,1\n,2\na,3\n,4\n")
    assert column(table, "n") == [1, 2, 4]


@pytest.mark.parametrize(
    ("arguments", "scores"),
    [
        ("0", [0, 10, 1, 0, 5]),
        ("median", [5, 10, 1, 5, 5]),
        ("mean, by = [team]", [3, 10, 1, 10, 5]),
        ("previous, by = [team], order = day", [5, 10, 1, 10, 5]),
        ("next", [10, 10, 1, 5, 5]),
    ],
)
def test_fill_keeps_the_order_of_the_rows(operate, arguments, scores):
    assert column(operate(f"fill(t, [score], {arguments})", t=GAPS), "score") == scores


@pytest.mark.parametrize(
    ("style", "result"),
    [("lower", "ida  o. voss 7"), ("upper", "IDA  O. VOSS 7"), ("title", "Ida  O. Voss 7"), ("digits", "7")],
)
def test_normalise(operate, style, result):
    assert operate(f"normalise(t, [Full Name], {style})", t="Full Name,n\nida  o. VOSS 7,1\n")[1] == [
        result,
        1,
    ]


def test_clean_gives_each_value_its_commonest_spelling_and_says_so(operate):
    table = operate("clean(t)", t="kind,n\nTea,1\nTEA,2\nTea,3\ncoffee,4\n")
    assert column(table, "kind") == ["Tea", "Tea", "Tea", "coffee"]
    assert "each value of kind its commonest spelling" in operate.bench.desk.assumptions[0]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,200.50 kg", "-3 kg", "USD 7"], [1200.5, -3, 7]),
        (["1.5e-3 g", "2k", "7 g"], [0.0015, None, 7]),
        (["1.200,5 kg", "0,25 kg", "(4 kg)"], [1200.5, 0.25, -4]),
    ],
)
def test_cast_reads_the_number_in_a_text(operate, cells, numbers):
    text = "id,weight\n" + "".join(f'{at},"{cell}"\n' for at, cell in enumerate(cells))
    assert column(operate("cast(t, [weight], number)", t=text), "weight") == numbers


def test_cast_reads_dates_in_several_forms_and_warns_of_those_that_it_cannot(operate):
    cells = ["2025-03-04", "25/03/2025", "04/03/2025", "Mar 4, 2025", "soon", "later"]
    text = "id,due\n" + "".join(f'{at},"{cell}"\n' for at, cell in enumerate(cells))
    days = column(operate("cast(t, due, date)", t=text), "due")
    assert days == ["2025-03-04", "2025-03-25", "2025-03-04", "2025-03-04", None, None]
    assert "2 empty cells" in operate.bench.desk.warnings[0] and not operate.bench.misfits


def test_cast_heeds_how_the_files_are_to_be_read(bench):
    opened = bench(t='id,due,weight\n1,04/03/2025,"1,250 kg"\n2,soon,2 kg\n3,later,3 kg\n')
    opened.desk.inputs.reading = {"dates": "mdy", "decimal": "comma"}
    table = apply_calls(opened, "cast(t, due, date)\ncast(t, weight, number)", "")
    assert opened.view.query(f"SELECT due, weight FROM {table}").rows[0] == ["2025-04-03", 1.25]
    assert not opened.doubts


def test_a_cast_that_would_empty_the_column_is_refused(operate):
    with pytest.raises(Fault, match="No value of team"):
        operate("cast(t, team, number)", t=GAPS)


def test_recode_takes_any_case_and_leaves_other_values(operate):
    table = operate("""recode(t, sex, 'm' = 'male', 'f' = 'fe''male')""", t="sex,n\nM,1\nf,2\nx,3\n")
    assert column(table, "sex") == ["male", "fe'male", "x"]


def test_recode_keeps_quoted_digits_as_text(operate):
    assert column(operate("recode(t, team, 'a' = '01', 'b' = '02')", t=GAPS), "team")[:2] == ["01", "02"]


@pytest.mark.parametrize("keep", ["first", "last"])
def test_descending_order_keeps_the_latest(operate, keep):
    assert (
        column(operate((f"deduplicate(t, by = id, keep = {keep}, order = seen desc)"), t=LOG), "state")
        == ["new"] * 2
    )


def test_carrying_forward_follows_the_dates(operate):
    text = "day,close\n2025-01-03,\n2025-01-01,1\n2025-01-02,2\n"
    assert column(operate("fill(t, [close], last, by = [day])", t=text), "close") == [2, 1, 2]


def test_compute_may_use_its_own_new_columns_and_windows(operate):
    calls = "compute(t, twice = day * 2, so_far = sum(twice) OVER (PARTITION BY team ORDER BY day))"
    assert column(operate(calls, t=GAPS), "so_far") == [12, 2, 2, 6, 6]


def test_choosing_rows_and_columns(operate):
    calls = (
        "drop(t, score > 5)\nkeep(t, team = 'A')\nrename(t, day = round)\n"
        "drop_columns(t, team)\nsort(t, round desc)"
    )
    assert operate(calls, t=GAPS) == [["round", "score"], [3, None], [2, 5], [1, 1]]


def test_top_of_each_group(operate):
    assert operate("top(t, 1, day desc, by = team)\nselect(t, [team, day])", t=GAPS)[1:] == [
        ["a", 3],
        ["b", 2],
    ]


@pytest.mark.parametrize("seed", range(3))
def test_outliers_agree_with_the_definitions(operate, seed):
    generator = random.Random(seed)
    values = [round(generator.lognormvariate(0, 1), 3) for _ in range(80)]
    calls = "outliers(t, x, iqr, into = by_iqr)\noutliers(t, x, z, 2, into = by_z)"
    table = operate(calls, t="id,x\n" + "".join(f"{at},{value}\n" for at, value in enumerate(values)))
    low, _, high = statistics.quantiles(values, method="inclusive")
    mean, spread = statistics.mean(values), statistics.stdev(values)
    assert column(table, "by_iqr") == [
        not low - 1.5 * (high - low) <= x <= high + 1.5 * (high - low) for x in values
    ]
    assert column(table, "by_z") == [abs(x - mean) > 2 * spread for x in values]
    assert any(column(table, "by_z"))


@pytest.mark.parametrize(
    ("action", "left"), [("drop", [1, 2, 3, 4]), ("keep", [99]), ("cap", [1, 2, 7, 3, 4])]
)
def test_what_becomes_of_outliers(operate, action, left):
    assert (
        column(operate(f"outliers(t, x, action = {action})", t="n,x\na,1\nb,2\nc,99\nd,3\ne,4\n"), "x")
        == left
    )


@pytest.mark.parametrize(
    "calls", ["fuzzy_match(sales, firm, firms, name)", "fuzzy_match(firms, code, firms.csv, code)"]
)
def test_fuzzy_match_respells_what_is_near_and_warns_of_the_rest(operate, calls):
    sales = "firm,n\nACME ltd.,1\nGlobx Corp,2\nZzyzx,3\nGlobx Corp,4\n"
    table = operate(calls, sales=sales, firms="code,name\nA,Acme Ltd\nG,Globex Corp\n")
    assert column(table, "firm") == ["Acme Ltd", "Globex Corp", "Zzyzx", "Globex Corp"]
    assert "'Zzyzx'" in operate.bench.desk.warnings[0]


@pytest.mark.parametrize(
    ("how", "rows"), [("left", [[1, "x"], [2, None]]), ("inner", [[1, "x"]]), ("anti", [[2]])]
)
def test_join(operate, how, rows):
    assert sorted(operate(f"join(a, b, [n = m], {how})", a="n\n1\n2\n", b="m,tag\n1,x\n3,y\n")[1:]) == rows


def test_a_join_that_would_repeat_rows_is_refused(operate):
    with pytest.raises(Fault, match="should have as many rows as orders"):
        operate("join(orders, payments, [id = order_id])")


def test_stack_lines_up_columns_with_other_names(operate):
    old, new = (
        "Date,Close Price,Qty Sold\n2025-01-01,1.5,7\n",
        "sold_qty,trade_date,close\n9,2025-01-02,2.5\n",
    )
    assert operate("stack(old, new)", old=old, new=new)[1:] == [
        ["2025-01-01", 1.5, 7],
        ["2025-01-02", 2.5, 9],
    ]
    assert list(operate.bench.desk.current) == ["old"]


def test_aggregate_promises_its_key_and_totals(operate):
    table = operate("aggregate(payments, [method], total = sum(amount), n = count(*))")
    assert table[1:] == [["card", 45, 2], ["cash", 60, 2]]
    step = operate.bench.desk.steps[-1]
    assert (step.key, step.totals) == (["method"], {"total": "payments.amount"})


def test_pivot_takes_the_goals_names_and_will_notice_a_new_value(operate):
    table = operate(
        "pivot(payments, rows = [order_id], columns = method, value = amount, fill = 0)", "Give card_total"
    )
    assert table == [["order_id", "card_total", "cash"], [10, 30, 20], [11, 15, 0], [12, 0, 40]]
    assert operate.bench.desk.steps[0].allowed == {"method": ["card", "cash"]}


@pytest.mark.parametrize(("said", "count"), [("", 4), ("with no rows for missing values", 3)])
def test_unpivot_reads_the_year_in_each_name(operate, said, count):
    table = operate(
        "unpivot(t, keep = [town, year], name = year, value = n)", said, t="town,n_2018,n_2019\na,1,2\nb,3,\n"
    )
    assert table[:3] == [["town", "year", "n"], ["a", 2018, 1], ["a", 2019, 2]] and len(table) == 1 + count


def test_describe(operate):
    [header, row] = operate("describe(payments, [amount])")
    assert dict(zip(header, row, strict=True)) == {
        **{"column_name": "amount", "count": 4, "empty": 0, "mean": 26.25, "min": 15, "max": 40},
        **{"lower_quartile": 18.75, "median": 25, "upper_quartile": 32.5},
        "std": pytest.approx(statistics.stdev([30, 20, 15, 40])),
    }


X, Y = [1, 4, 2, 8, 5, 7, 9, 3], [2, 3, 1, 9, 9, 6, 7, 5]


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ("correlate(t, x, y, spearman)", stats.spearmanr(X, Y)),
        ("compare(t, x, by = half)", stats.ttest_ind(X[:4], X[4:], equal_var=False)),
        ("compare(t, x, third, mann_whitney)", stats.kruskal(X[::3], X[1::3], X[2::3])),
        ("normality(t, x)", stats.shapiro(X)),
        ("independence(t, half, third)", stats.chi2_contingency([[2, 1, 1, 0], [1, 2, 1, 1]])),
    ],
)
def test_statistical_tests_leave_out_empty_cells(operate, calls, expected):
    lines = [f"{x},{y},{'ab'[at // 4]},{'pqr'[at % 3]}\n" for at, (x, y) in enumerate(zip(X, Y, strict=True))]
    table = operate(calls, t="x,y,half,third\n" + "".join(lines) + ",4,b,s\n")
    assert column(table, "p_value") == [pytest.approx(expected.pvalue, rel=1e-3)]


def test_a_stack_leaves_out_a_column_that_one_table_has_and_the_list_does_not(operate):
    said = "Stack them as a table with year, sales, and sales_to_date"
    stacked = operate(
        "stack(old, new)", said, old="year,sales,other\n1,5,9\n2,6,8\n", new="year,sales\n2,6\n3,7\n"
    )
    assert stacked[0] == ["year", "sales"]


def test_the_newest_version_stays_whatever_settings_a_small_model_gives(operate):
    log = "card_id,fee,seen_at\n1,7,2025-01-02 09:00:00\n1,5,2025-01-01 09:00:00\n2,5,2025-01-01 10:00:00\n"
    rows = operate("deduplicate(t, by = [fee], keep = first)", "Go by the most recent seen_at.", t=log)
    assert column(rows, "fee") == [7, 5] and column(rows, "card_id") == [1, 2]


def test_a_gap_is_filled_as_the_instruction_says(operate):
    fees = "town_id,kind,fee\n1,a,1\n1,b,2\n1,b,9\n1,a,\n2,a,50\n"
    rows = operate("fill(t, fee, mean, by = [kind])", "Assume the median of that town's fees.", t=fees)
    assert column(rows, "fee") == [1, 2, 9, 2, 50]


def test_a_value_is_carried_forward_over_the_years(operate):
    rows = operate(
        "fill(t, n, previous, by = [town, year])",
        "Carry each town's n from the year before.",
        t="town,year,n\na,2021,\na,2020,3\nb,2020,4\nb,2021,5\n",
    )
    assert column(rows, "n") == [3, 3, 4, 5]
