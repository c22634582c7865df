"""What a small model is shown, after the usual examples, when it is asked about one short table."""

SCHEMA = """CREATE TABLE regatta (
 row_number INT,
 year INT,
 event TEXT, -- e.g. 'Spring Head', 'Pairs Cup'
 venue TEXT, -- e.g. 'Ely, England', 'Lucerne'
 winner TEXT, -- e.g. 'Ida Voss (NOR)', 'Bo Lund (SWE)'
 holder TEXT, -- e.g. 'Ida Voss (NOR)', 'Cy Hart (IRL)'
 place INT,
 result TEXT, -- e.g. 'W 3-1', 'L 0-2'
 boats INT,
 crowd INT,
);"""

_BESIDE = "SELECT {} FROM regatta WHERE row_number = (SELECT MIN(row_number) FROM regatta WHERE {}) {} 1;"
_OF = "(SELECT {} FROM regatta WHERE {})"

EXAMPLES = {
    "How many races did the club enter over its history?": "SELECT COUNT(*) FROM regatta;",
    "What is the biggest event in terms of crowd?": "SELECT event FROM regatta ORDER BY crowd DESC LIMIT 1;",
    "What is the total number of times that the crew won?": (
        "SELECT COUNT(*) FROM regatta WHERE result LIKE 'W%';"
    ),
    "How many boats were at the Pairs Cup?": "SELECT boats FROM regatta WHERE event = 'Pairs Cup';",
    "Where was the race after the one at Lucerne?": _BESIDE.format("venue", "venue = 'Lucerne'", "+"),
    "Who is listed above Bo Lund?": _BESIDE.format("winner", "winner LIKE '%Bo Lund%'", "-"),
    "How many races came before the Pairs Cup?": (
        "SELECT COUNT(*) FROM regatta WHERE row_number < "
        "(SELECT MIN(row_number) FROM regatta WHERE event = 'Pairs Cup');"
    ),
    "Who was the last Swedish winner?": (
        "SELECT winner FROM regatta WHERE winner LIKE '%SWE%' ORDER BY row_number DESC LIMIT 1;"
    ),
    "In what year did the club reach its highest place?": "SELECT year FROM regatta ORDER BY place LIMIT 1;",
    "Who has won the most?": "SELECT winner FROM regatta GROUP BY winner ORDER BY COUNT(*) DESC LIMIT 1;",
    "Which had more boats, Spring Head or Pairs Cup?": (
        "SELECT event FROM regatta WHERE event IN ('Spring Head', 'Pairs Cup') ORDER BY boats DESC LIMIT 1;"
    ),
    "What is the difference in crowd between 2018 and 2019?": (
        f"SELECT ABS({_OF.format('crowd', 'year = 2018')} - {_OF.format('crowd', 'year = 2019')});"
    ),
    "What was the combined crowd at Ely and Lucerne?": (
        "SELECT SUM(crowd) FROM regatta WHERE venue IN ('Ely, England', 'Lucerne');"
    ),
    "Besides Spring Head, which event was held in the same year?": (
        "SELECT event FROM regatta WHERE event <> 'Spring Head' AND year = "
        "(SELECT year FROM regatta WHERE event = 'Spring Head');"
    ),
    "How often was the winner also the holder?": "SELECT COUNT(*) FROM regatta WHERE winner = holder;",
    "Was the crowd in 2019 over or under 500?": (
        "SELECT CASE WHEN crowd > 500 THEN 'over' ELSE 'under' END FROM regatta WHERE year = 2019;"
    ),
    "Did the Pairs Cup have more boats than Spring Head?": (
        "SELECT CASE WHEN boats > (SELECT boats FROM regatta WHERE event = 'Spring Head') "
        "THEN 'yes' ELSE 'no' END FROM regatta WHERE event = 'Pairs Cup';"
    ),
    "What is the number of races with at least 20 boats?": "SELECT COUNT(*) FROM regatta WHERE boats >= 20;",
}
