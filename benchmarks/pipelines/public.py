"""The public tables, read from the folder that holds the data sets."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pandas as pd


@dataclass(frozen=True)
class Public:
    folder: Path

    def dabench(self, file: str) -> pd.DataFrame:
        return pd.read_csv(self.folder / "analysis/dabench/tables" / file)

    def tabular(self, file: str) -> pd.DataFrame:
        return pd.read_csv(self.folder / "tabular-ml" / file)

    def spider(self, database: str, *tables: str) -> list[pd.DataFrame]:
        file = self.folder.resolve() / "spider/databases" / f"{database}.sqlite"
        with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as connection:
            return [pd.read_sql(f'SELECT * FROM "{table}"', connection) for table in tables]

    def ftc(self, name: str) -> tuple[Path, pd.DataFrame]:
        """One of KramaBench's exports, and its table as text, without the title and the notes."""
        file = self.folder / "analysis/kramabench/legal" / f"2024_CSN_{name}.csv"
        return file, pd.read_csv(file, skiprows=2, encoding="cp1252", dtype=str).dropna(thresh=2)


def whole_numbers(texts: pd.Series) -> pd.Series:
    return texts.str.replace(r"[$,\s]", "", regex=True).astype(int)


def numbered(table: pd.DataFrame, key: str, first: int) -> pd.DataFrame:
    """The table with an id as its first column."""
    table = table.reset_index(drop=True)
    table.insert(0, key, table.index + first)
    return table
