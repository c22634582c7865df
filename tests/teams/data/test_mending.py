import pytest

MISTAKES = {
    "a new group that was only added to the old one": (
        "And by sex instead?",
        "SELECT town_id, SUM(annual_fee) AS fees FROM member GROUP BY town_id, sex ORDER BY fees DESC",
        [["F", 500], ["M", 250]],
    ),
    "a second group that is not shown": (
        "And by sex?",
        "SELECT town_id, SUM(annual_fee) AS fees FROM member GROUP BY sex, town_id ORDER BY fees DESC",
        [[2, "F", 400], [1, "M", 200], [1, "F", 100], [2, "M", 50]],
    ),
    "a column from the wrong table": (
        "Towns of members over 50?",
        "SELECT m.town_name FROM member m JOIN town t ON m.town_id = t.id WHERE t.age > 50",
        [["Bergen"]],
    ),
    "a missing join": ("Who sailed over 10 miles?", "SELECT name FROM member WHERE miles > 10", [["Bo"]]),
    "a missing bridge": (
        "Which member sailed a red boat?",
        "SELECT m.name FROM member m JOIN boat b ON m.member_id = b.boat_id WHERE b.colour = 'red'",
        [["Bo"]],
    ),
    "a join on a column that is not there": (
        "Which member sailed a red boat?",
        "SELECT m.name FROM member m JOIN boat b ON m.boat_id = b.boat_id WHERE b.colour = 'red'",
        [["Bo"]],
    ),
    "a needless join": (
        "What is the total annual fee?",
        "SELECT SUM(m.annual_fee) FROM member m JOIN trip t ON m.member_id = t.member_id",
        [[750]],
    ),
    "an ambiguous name": (
        "Id of the member on the trip over 10 miles?",
        "SELECT member_id FROM member JOIN trip ON member.member_id = trip.member_id WHERE miles > 10",
        [[2]],
    ),
    "a plural table and a padded column": (
        "Who is 22?",
        "SELECT member_name FROM members WHERE age = 22",
        [["Cy"]],
    ),
    "the wrong case": ("Age of ann?", "SELECT age FROM member WHERE name = 'ANN'", [[30]]),
    "the wrong case in LIKE": (
        "Towns with berg in them?",
        "SELECT code FROM town WHERE town_name LIKE '%berg%'",
        [["BRG"]],
    ),
    "text in double quotes": ("Age of Ann?", 'SELECT age FROM member WHERE name = "Ann"', [[30]]),
    "the wrong column": ("Id of Cork?", "SELECT id FROM town WHERE code = 'Cork'", [[3]]),
    "a name for a key": (
        "Oldest age in Bergen?",
        "SELECT MAX(age) FROM member WHERE town_id = 'Bergen'",
        [[61]],
    ),
    "a word for a code": (
        "Top age of female members?",
        "SELECT MAX(age) FROM member WHERE sex = 'female'",
        [[61]],
    ),
    "MAX beside a plain column": (
        "Name and age of the oldest?",
        "SELECT name, MAX(age) FROM member",
        [["Di", 61]],
    ),
    "an aggregate in WHERE": (
        "Who pays over the average?",
        "SELECT name FROM member WHERE annual_fee > AVG(annual_fee) ORDER BY name",
        [["Bo"], ["Di"]],
    ),
    "an incomplete GROUP BY": (
        "Which member has most trips?",
        "SELECT name FROM member m JOIN trip t ON m.member_id = t.member_id GROUP BY m.member_id "
        "ORDER BY COUNT(*) DESC LIMIT 1",
        [["Ann"]],
    ),
    "NOT IN over a null": (
        "Members with no trip?",
        "SELECT name FROM member WHERE member_id NOT IN (SELECT member_id FROM trip) ORDER BY name",
        [["Cy"], ["Di"]],
    ),
    "equal to several rows": (
        "Members with a trip?",
        "SELECT name FROM member WHERE member_id = (SELECT member_id FROM trip) ORDER BY name",
        [["Ann"], ["Bo"]],
    ),
    "a last day cut short": (
        "Miles last month?",
        "SELECT SUM(miles) FROM trip WHERE started BETWEEN '2025-02-01' AND '2025-02-28'",
        [[12]],
    ),
    "a date compared with a year": (
        "Miles in 2024?",
        "SELECT SUM(miles) FROM trip WHERE started = 2024",
        [[2]],
    ),
    "a count that nobody asked for": (
        "Which member has most trips?",
        "SELECT name, COUNT(*) AS n FROM member JOIN trip USING (member_id) "
        "GROUP BY name ORDER BY n DESC LIMIT 1",
        [["Ann"]],
    ),
    "both in one row": (
        "Which town id has both a member over 50 and one under 25?",
        "SELECT town_id FROM member WHERE age > 50 AND age < 25",
        [[2]],
    ),
    "either, twice": (
        "Who is either over 60 or pays over 300?",
        "SELECT name FROM member WHERE age > 60 UNION ALL SELECT name FROM member WHERE annual_fee > 300",
        [["Di"]],
    ),
    "groups with no names": (
        "Top age by sex?",
        "SELECT MAX(age) FROM member GROUP BY sex ORDER BY sex",
        [["F", 61], ["M", 45]],
    ),
    "a sort key that nobody asked for": (
        "List the names of the members in order of age.",
        "SELECT name, age FROM member ORDER BY age",
        [["Cy"], ["Ann"], ["Bo"], ["Di"]],
    ),
    "a sort key that was asked for": (
        "List the towns' codes and ids, sorted by id.",
        "SELECT code, id FROM town ORDER BY id",
        [["ABD", 1], ["BRG", 2], ["CRK", 3]],
    ),
    "trips counted for boats": ("How many boats have sailed?", "SELECT COUNT(*) FROM trip", [[2]]),
    "a union for what is shared": (
        "Which town id is shared by members over 50 and members under 40?",
        "SELECT town_id FROM member WHERE age > 50 UNION SELECT town_id FROM member WHERE age < 40",
        [[2]],
    ),
    "a join that changes what is counted": (
        "Which sex has at least two members?",
        "SELECT sex FROM member m JOIN trip t ON m.member_id = t.member_id GROUP BY sex "
        "HAVING COUNT(*) >= 2 ORDER BY sex",
        [["F"], ["M"]],
    ),
    "the clock in place of the day": (
        "Miles so far?",
        "SELECT SUM(miles) FROM trip WHERE started > now() - INTERVAL 30 DAY",
        [[18]],
    ),
    "another dialect": ("Fee of Bo?", "SELECT `Annual Fee` FROM member WHERE name = 'Bo'", [[200]]),
}


@pytest.mark.parametrize(("question", "sql", "rows"), MISTAKES.values(), ids=MISTAKES)
def test_a_usual_mistake_is_mended(ask, club, question, sql, rows):
    answer = ask(question, club, sql)
    assert answer.answered, answer.text
    assert answer.table.rows == rows


SOUND = {
    "a key that only keeps namesakes apart": (
        "SELECT name, MAX(age) AS most FROM member WHERE age < 40 GROUP BY name, member_id ORDER BY most",
        [["Cy", 22], ["Ann", 30]],
    ),
    "a CTE": (
        "WITH f AS (SELECT annual_fee, sex FROM member) SELECT SUM(annual_fee) FROM f WHERE sex = 'F'",
        [[500]],
    ),
    "a window": ("SELECT name FROM member QUALIFY rank() OVER (ORDER BY age DESC) = 1", [["Di"]]),
    "a window over groups": (
        "SELECT sex, SUM(annual_fee) / SUM(SUM(annual_fee)) OVER () * 3 FROM member GROUP BY sex ORDER BY 1",
        [["F", 2], ["M", 1]],
    ),
    "a filter": ("SELECT COUNT(*) FILTER (WHERE sex = 'F'), COUNT(*) FROM member", [[2, 4]]),
    "a correlated subquery": (
        "SELECT name FROM member m WHERE age = "
        "(SELECT MAX(age) FROM member WHERE town_id = m.town_id) ORDER BY 1",
        [["Bo"], ["Di"]],
    ),
    "a self-join": (
        "SELECT a.name, b.name FROM member a JOIN member b "
        "ON a.town_id = b.town_id AND a.age < b.age ORDER BY 1",
        [["Ann", "Bo"], ["Cy", "Di"]],
    ),
    "an outer join": (
        "SELECT code, COUNT(member_id) FROM town LEFT JOIN member ON town_id = id GROUP BY code ORDER BY 1",
        [["ABD", 2], ["BRG", 2], ["CRK", 0]],
    ),
    "an alias that shadows": (
        "SELECT boat_id, SUM(miles) AS miles FROM trip GROUP BY boat_id ORDER BY miles",
        [[2, 12], [1, 13]],
    ),
}


@pytest.mark.parametrize(("sql", "rows"), SOUND.values(), ids=SOUND)
def test_a_sound_query_keeps_its_result(ask, club, sql, rows):
    answer = ask("Tell me about members.", club, sql)
    assert answer.answered, answer.text
    assert answer.table.rows == rows


def test_a_grouping_that_code_had_to_guess_is_stated(ask, club):
    def assumptions(sql):
        return [item.text for item in ask("Tell me.", club, sql).evidence if item.kind == "assumption"]

    assert assumptions("SELECT sex, COUNT(*) FROM member GROUP BY town_id") == ["Code also grouped by sex."]
    assert assumptions("SELECT code, COUNT(*) FROM member JOIN town ON town_id = id GROUP BY town_id") == []


def test_a_near_spelling_of_the_users_own_word_brings_a_warning(ask, club):
    answer = ask("Code of Aberdean?", club, "SELECT code FROM town WHERE town_name = 'Aberdean'")
    assert answer.table.rows == [["ABD"]]
    assert answer.warnings == ["The data has no 'Aberdean'. This answer is about 'Aberdeen'."]


def test_a_value_is_never_swapped_for_one_with_other_digits(ask, tmp_path):
    (tmp_path / "parts.csv").write_text("part,price\nWIDGET-10421,5\nBOLT-7,1\n")
    answer = ask(
        "Price of WIDGET-10422?",
        tmp_path / "parts.csv",
        "SELECT price FROM parts WHERE part = 'WIDGET-10422'",
    )
    assert not answer.answered
    assert "WIDGET-10422" in answer.text


def test_a_limit_that_the_query_leaves_out_brings_a_warning(ask, club):
    question, sql = "Which members made two or more trips?", "SELECT member_id FROM trip GROUP BY member_id"
    assert any("'two or more'" in warning for warning in ask(question, club, sql).warnings)
    assert ask(question, club, f"{sql} HAVING COUNT(*) > 1").warnings == []
