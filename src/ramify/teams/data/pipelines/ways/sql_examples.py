"""What a small model is shown before it writes a table in SQL."""

import re

SCHEMA = """Database:
CREATE TABLE author (
 author_id INT,
 name TEXT, -- e.g. 'Ida Voss'
 country TEXT, -- e.g. 'Chile'
);
CREATE TABLE book (
 book_id INT,
 title TEXT, -- e.g. 'Salt'
 genre TEXT, -- 'crime', 'poetry'
 pages INT,
 author_id INT REFERENCES author(author_id),
);
CREATE TABLE loan (
 book_id INT REFERENCES book(book_id),
 branch TEXT, -- 'Harbour', 'Hill'
 day DATE,
 back DATE,
 stamped TIMESTAMP,
 pence INT,
);"""

EXAMPLES = {
    (
        "Give the number of books and mean pages (1 decimal) of each "
        "genre with at least 5 books, biggest first."
    ): (
        "SELECT genre, COUNT(*) AS books, ROUND(AVG(pages), 1) AS mean_pages FROM book GROUP BY genre "
        "HAVING COUNT(*) >= 5 ORDER BY books DESC;"
    ),
    "List every book with title and writer, which is Anon where the author is not found.": (
        "SELECT b.title, COALESCE(a.name, 'Anon') AS writer FROM book b LEFT JOIN author a "
        "ON b.author_id = a.author_id;"
    ),
    "One row per author, in pounds, not pence.\n- id: the author's id\n- last_loan: the latest day\n"
    "- n_books: how many books\n- hill_fees: fees at Hill, or 0\n- fees: all fees": (
        "SELECT a.author_id AS id, MAX(l.day) AS last_loan, COUNT(DISTINCT b.book_id) AS n_books, "
        "SUM(CASE WHEN l.branch = 'Hill' THEN l.pence ELSE 0 END) / 100.0 "
        "AS hill_fees, SUM(l.pence) / 100.0 AS fees "
        "FROM author a LEFT JOIN book b ON b.author_id = a.author_id "
        "LEFT JOIN loan l ON l.book_id = b.book_id "
        "GROUP BY a.author_id;"
    ),
    "Which books were never lent at Harbour? Output book_id and title.": (
        "SELECT book_id, title FROM book WHERE book_id NOT IN (SELECT book_id "
        "FROM loan WHERE branch = 'Harbour');"
    ),
    (
        "Band the books as thin (below 100 pages), medium (100 to 299) "
        "or thick. Columns: band, n, percent of all."
    ): (
        "SELECT CASE WHEN pages < 100 THEN 'thin' WHEN pages < 300 THEN 'medium' ELSE 'thick' END AS band, "
        "COUNT(*) AS n, 100.0 * COUNT(*) / SUM(COUNT(*)) OVER () AS percent FROM book GROUP BY band;"
    ),
    "The three longest books of each genre: genre, title, place, and share of the genre's pages.": (
        "SELECT genre, title, RANK() OVER (PARTITION BY genre ORDER BY pages DESC) AS place, "
        "pages / SUM(pages) OVER (PARTITION BY genre) AS share FROM book QUALIFY place <= 3;"
    ),
    "Make a monthly table of month, takings, so_far (running total) and rise from the month before.": (
        "SELECT strftime(day, '%Y-%m') AS month, SUM(pence) AS takings, "
        "SUM(SUM(pence)) OVER (ORDER BY month) AS so_far, "
        "SUM(pence) - LAG(SUM(pence)) OVER (ORDER BY month) AS rise FROM loan GROUP BY month ORDER BY month;"
    ),
    "For each year from 2018, put the loans of each branch in a column: year, harbour, hill, total.": (
        "SELECT year(day) AS year, SUM(CASE WHEN branch = 'Harbour' THEN 1 ELSE 0 END) AS harbour, "
        "SUM(CASE WHEN branch = 'Hill' THEN 1 ELSE 0 END) AS hill, COUNT(*) AS total FROM loan "
        "WHERE year(day) >= 2018 GROUP BY year;"
    ),
}
"""It sees these always, so they are read only once."""

_MOST_IDIOMS = 2
_IDIOMS = [
    (
        r"cross-?tab|pivot|(years?|months?|quarters?) across|own column|column (for each|per)|[a-z]_20\d\d\b",
        "A crosstab of the fees by branch, with the years across: branch, fees_2018, fees_2019, and change, "
        "which is 2019 minus 2018.",
        "SELECT branch, SUM(CASE WHEN year(day) = 2018 THEN pence ELSE 0 END) AS fees_2018, "
        "SUM(CASE WHEN year(day) = 2019 THEN pence ELSE 0 END) AS fees_2019, fees_2019 - fees_2018 AS change "
        "FROM loan GROUP BY branch;",
    ),
    (
        r"\b(top|bottom)[- ](\d+|t\w+|f\w+)|\b(\d+|two|three|four|five|"
        r"ten) (\w+ ){0,4}(most|least|best|worst|\w{3}est)\b",
        "For each genre keep the two longest books: genre, title, place "
        "(1 = longest) and extra, its pages minus "
        "the mean of all the books in its genre.",
        "SELECT genre, title, RANK() OVER (PARTITION BY genre ORDER BY pages DESC) AS place, "
        "pages - AVG(pages) OVER (PARTITION BY genre) AS extra FROM book QUALIFY place <= 2;",
    ),
    (
        r"(share|percent\w*|pct|proportion|fraction)\b[^.]{0,40}\bof (all|"
        r"the (overall|total|grand|whole))|of_(total|all)|out of (all|every)",
        "One row per genre with fees, hill_fees (at Hill only, or 0) and "
        "pct, the genre's share of all fees as a "
        "percentage with one decimal.",
        "SELECT b.genre, SUM(l.pence) AS fees, SUM(CASE WHEN l.branch = 'Hill' THEN l.pence ELSE 0 END) AS "
        "hill_fees, ROUND(100.0 * SUM(l.pence) / SUM(SUM(l.pence)) OVER (), 1) AS pct "
        "FROM loan l JOIN book b ON b.book_id = l.book_id GROUP BY b.genre;",
    ),
    (
        r"\b(ties?|tied|equal|tie-?break\w*)\b",
        "The two longest books of each genre: genre, title, place. On a tie, the lower book_id comes first.",
        "SELECT genre, title, ROW_NUMBER() OVER (PARTITION BY genre ORDER BY pages DESC, book_id) AS place "
        "FROM book QUALIFY place <= 2;",
    ),
    (
        r"\bhours? of (the )?day|\bhourly\b|\b\d\d:00\b|time of day",
        "For the hours from 09:00 to 11:00 only: date (without the time), hour, and dear, how many of the "
        "loans cost over 90 pence.",
        "SELECT CAST(stamped AS DATE) AS date, hour(stamped) AS hour, "
        "SUM(CASE WHEN pence > 90 THEN 1 ELSE 0 END) AS dear FROM loan WHERE hour(stamped) BETWEEN 9 AND 11 "
        "GROUP BY 1, 2;",
    ),
    (
        r"\b(rolling|moving|trailing)\b",
        "Give day, pence and smooth, the average of that loan and the 6 before it.",
        "SELECT day, pence, AVG(pence) OVER (ORDER BY day ROWS BETWEEN "
        "6 PRECEDING AND CURRENT ROW) AS smooth "
        "FROM loan ORDER BY day;",
    ),
    (
        r"cumulative|running|so[_ ]far|to[_ ]date",
        "Give day, pence and so_far, the cumulative pence up to and including that loan.",
        "SELECT day, pence, SUM(pence) OVER (ORDER BY day) AS so_far FROM loan ORDER BY day;",
    ),
    (
        r"\b(previous|prior|preceding)\b|\b(row|hour|day|week|month|year|one|reading) before\b",
        "Give day, pence and rise: the pence minus those of the loan before, blank on the first row.",
        "SELECT day, pence, pence - LAG(pence) OVER (ORDER BY day) AS rise FROM loan ORDER BY day;",
    ),
    (
        r"\b(days|nights)\b[^.]{0,30}\b(between|from|until|since)\b|\bin (days|nights)\b",
        "Give book_id, days (from the loan to its return) and daily (the pence for each day).",
        "SELECT book_id, date_diff('day', day, back) AS days, pence / date_diff('day', day, back) AS daily "
        "FROM loan;",
    ),
    (
        r"\bnever\b|\b(who|that|which) (ha(ve|s|d)|did|do|does|are|is)(n't| not?\b)|\bwithout (an?|any)\b",
        "List the authors who have no books, not counting poetry. "
        "Columns: author_id, name, in order of name.",
        "SELECT author_id, name FROM author WHERE author_id NOT IN "
        "(SELECT author_id FROM book WHERE genre <> 'poetry') ORDER BY name;",
    ),
    (
        r"\brank",
        "One row per branch, with takings and takings_rank, where 1 is the highest.",
        "SELECT branch, SUM(pence) AS takings, RANK() OVER (ORDER BY SUM(pence) DESC) AS takings_rank "
        "FROM loan GROUP BY branch;",
    ),
    (
        r"\b(by|each|per|every) \w+ and \w+|combination|groups? (of|with)",
        "Sum up the books by genre and author, with the count, the mean "
        "pages, and how many have over 300 pages. "
        "Only groups of 4 or more.",
        "SELECT genre, author_id, COUNT(*) AS count, AVG(pages) AS mean_pages, "
        "SUM(CASE WHEN pages > 300 THEN 1 ELSE 0 END) AS long_books FROM book GROUP BY genre, author_id "
        "HAVING COUNT(*) >= 4;",
    ),
    (
        r"(share|percent\w*|pct|proportion|fraction|rate)\b[^.]{0,40}\b(that|who|which|with|where)\b",
        "For each genre give long_pct, the percentage of its books that have over 300 pages.",
        "SELECT genre, 100.0 * SUM(CASE WHEN pages > 300 THEN 1 ELSE 0 END) / COUNT(*) AS long_pct FROM book "
        "GROUP BY genre;",
    ),
    (
        r"\b(above|below|over|under|than) (the|its|their)( \w+'?s?){0,2} (average|mean|median)",
        "Keep the books that are longer than the average of their genre: title, genre, pages.",
        "SELECT title, genre, pages FROM book QUALIFY pages > AVG(pages) OVER (PARTITION BY genre);",
    ),
    (
        r"\bquarter(ly|s)?\b|\bweek(ly|day)?\b",
        "Give quarter (like 2019-Q3) and loans, oldest first.",
        "SELECT year(day) || '-Q' || quarter(day) AS quarter, COUNT(*) AS loans "
        "FROM loan GROUP BY 1 ORDER BY 1;",
    ),
    (
        r"\b(name|title) of (the|its|their) (\w+est|most|first|last)\b",
        "One row per genre, with longest (the title of its longest book) and pages.",
        "SELECT genre, arg_max(title, pages) AS longest, MAX(pages) AS pages FROM book GROUP BY genre;",
    ),
]
"""Words that call for a form of query, and an example of it. The rarer forms come first."""


def idioms_for(instruction: str) -> dict[str, str]:
    """They go last, where a small model heeds them most. They are read anew each time, so they are few."""
    fitting = [(asked, sql) for cue, asked, sql in _IDIOMS if re.search(cue, instruction, re.I)]
    return dict(reversed(fitting[:_MOST_IDIOMS]))
