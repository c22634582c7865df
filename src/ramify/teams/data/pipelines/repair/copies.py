"""Rows that were sent twice."""

from ramify.recipes.pipelines.drift.departures import copies_in
from ramify.teams.data.pipelines.operators.subject import written
from ramify.teams.data.pipelines.repair.changes import Mend
from ramify.teams.data.pipelines.repair.patient import Patient


def copy_mends(patient: Patient, source: str, *, is_a_guess: bool) -> list[Mend]:
    """Only exact copies go. Which of two differing rows is right is not for code to say."""
    if not copies_in(patient.probe(source)):
        return []
    columns = "* EXCLUDE (row_order)"
    if patient.column(source, "source_file"):
        columns = "* EXCLUDE (row_order, source_file), min(source_file) AS source_file"
    sql = (
        f"SELECT {columns}\n  FROM (SELECT *, row_number() OVER () AS row_order FROM {written(source)})\n"
        "  GROUP BY ALL\n  ORDER BY min(row_order)"
    )
    about = f"{source} has rows that were sent twice, and only the first of each counts."
    return [Mend(source, "deduplicated", sql, about, is_a_guess)]
