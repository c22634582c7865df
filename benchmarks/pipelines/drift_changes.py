"""Seeded changes to the tables: drift, which must be noticed, and ordinary new data, which must not."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.pipelines.drift_recipes import Place, Recipe, Tables


class DoesNotApply(Exception):
    """The recipe has no such column."""


@dataclass
class Export:
    """The files of one rerun. A change edits it in place."""

    recipe: Recipe
    tables: Tables
    random: random.Random
    names: dict[str, str] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    cut: Callable[[str], str] = str
    """Of the text of the facts."""
    changed: str = ""
    """The column or table that a message must name."""

    @property
    def facts(self) -> pd.DataFrame:
        return self.tables[self.recipe.facts]

    def set_facts(self, table: pd.DataFrame) -> None:
        self.tables[self.recipe.facts], self.changed = table, self.recipe.facts

    def column(self, place: Place | None) -> pd.Series:
        if place is None:
            raise DoesNotApply
        self.changed = place[1]
        return self.tables[place[0]][place[1]]

    def edit(self, place: Place | None, change: Callable[[pd.Series], Any]) -> None:
        values = change(self.column(place))
        self.tables[place[0]][place[1]] = values

    def some(self, values: pd.Series, share: float) -> pd.Series:
        chosen = self.random.sample(range(len(values)), max(round(share * len(values)), 1))
        return pd.Series(range(len(values)), index=values.index).isin(chosen)

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        options = dict(self.options)
        encoding = options.pop("encoding", "utf-8")
        for name, table in self.tables.items():
            text = table.to_csv(index=False, lineterminator="\n", **options)
            text = self.cut(text) if name == self.recipe.facts else text
            (folder / f"{self.names.get(name, name)}.csv").write_text(text, encoding, newline="")


Change = Callable[[Export], None]
MENDABLE: list[Change] = []
"""The files still hold all the data."""
BEYOND_MENDING: list[Change] = []
HARMLESS: list[Change] = []


def among(changes: list[Change]) -> Callable[[Change], Change]:
    return lambda change: changes.append(change) or change


def _rename(export: Export, place: Place | None, name: Callable[[str], str]) -> None:
    export.column(place)
    export.tables[place[0]].rename(columns={place[1]: name(place[1])}, inplace=True)


@among(MENDABLE)
def column_renamed_alike(export: Export) -> None:
    form = export.random.choice(["total_{}", "{} (net)", "{}_value"])
    _rename(export, export.recipe.measure, form.format)


@among(MENDABLE)
def column_renamed_unlike(export: Export) -> None:
    _rename(export, export.recipe.category, lambda _: export.random.choice(["field_7", "Merkmal", "bucket"]))


@among(MENDABLE)
def every_header_restyled(export: Export) -> None:
    export.set_facts(export.facts.rename(columns=lambda name: f"SRC {name.replace('_', ' ').upper()}"))


@among(MENDABLE)
def dates_as_unix_time(export: Export) -> None:
    export.edit(export.recipe.date, lambda days: (days - pd.Timestamp(0)) // pd.Timedelta(seconds=1))


@among(MENDABLE)
def dates_as_year_day_month(export: Export) -> None:
    export.edit(export.recipe.date, lambda days: _written(days, "%Y-%d-%m"))


@among(MENDABLE)
def dates_as_day_of_the_year(export: Export) -> None:
    export.edit(export.recipe.date, lambda days: _written(days, "%Y day %j"))


def _written(days: pd.Series, form: str) -> pd.Series:
    return days.dt.strftime(form + " %H:%M:%S" * bool((days != days.dt.normalize()).any()))


@among(MENDABLE)
def days_and_months_swapped(export: Export) -> None:
    """As a spreadsheet in the wrong locale does it: wherever it can."""

    def swapped(day: pd.Timestamp) -> pd.Timestamp:
        return day.replace(month=day.day, day=day.month) if day.day <= 12 else day

    export.edit(export.recipe.date, lambda days: days.map(swapped))


@among(MENDABLE)
def numbers_with_a_word(export: Export) -> None:
    export.edit(export.recipe.measure, lambda values: values.map("{} approx".format, na_action="ignore"))


@among(MENDABLE)
def unit_changed(export: Export) -> None:
    factor = export.random.choice([100, 1000, 0.01])
    export.edit(export.recipe.measure, lambda values: (values * factor).round(8))


@among(MENDABLE)
def category_in_another_case(export: Export) -> None:
    export.edit(export.recipe.category, lambda values: values.str.swapcase())


@among(MENDABLE)
def category_respelt(export: Export) -> None:
    recipe = export.recipe
    export.edit(recipe.category, lambda values: values.replace(recipe.sought, recipe.synonyms[0]))


@among(MENDABLE)
def category_reworded(export: Export) -> None:
    recipe = export.recipe
    export.edit(recipe.category, lambda values: values.replace(recipe.sought, recipe.synonyms[1]))


def _restyled(ids: pd.Series) -> pd.Series:
    return ids.map("N-{:06}".format) if pd.api.types.is_numeric_dtype(ids) else ids.str.lower()


@among(MENDABLE)
def foreign_key_restyled(export: Export) -> None:
    export.edit(export.recipe.link, _restyled)


@among(MENDABLE)
def primary_key_restyled(export: Export) -> None:
    export.edit(export.recipe.parent, _restyled)


@among(MENDABLE)
def rows_sent_twice(export: Export) -> None:
    facts = export.facts
    export.set_facts(pd.concat([facts, facts[export.some(facts.iloc[:, 0], 0.15)]]))


@among(BEYOND_MENDING)
def column_gone(export: Export) -> None:
    export.column(place := export.recipe.measure or export.recipe.category)
    del export.tables[place[0]][place[1]]


@among(BEYOND_MENDING)
def cells_emptied(export: Export) -> None:
    export.edit(export.recipe.measure, lambda values: values.mask(export.some(values, 0.4)))


@among(BEYOND_MENDING)
def unit_changed_in_some_rows(export: Export) -> None:
    export.edit(export.recipe.measure, lambda values: values.mask(export.some(values, 0.4), values * 100))


@among(BEYOND_MENDING)
def parent_rows_missing(export: Export) -> None:
    ids, used = export.column(export.recipe.parent), export.column(export.recipe.link).drop_duplicates()
    name = export.recipe.parent[0]
    export.tables[name] = export.tables[name][~ids.isin(used[export.some(used, 0.3)])]


@among(BEYOND_MENDING)
def export_empty(export: Export) -> None:
    export.set_facts(export.facts.iloc[:0])


@among(BEYOND_MENDING)
def export_cut_after_a_row(export: Export) -> None:
    export.set_facts(export.facts.iloc[: len(export.facts) // 5])


@among(BEYOND_MENDING)
def export_cut_at_any_byte(export: Export) -> None:
    share, export.changed = export.random.uniform(0.6, 0.9), export.recipe.facts
    export.cut = lambda text: text[: int(share * len(text))]


@among(HARMLESS)
def nothing(export: Export) -> None:
    pass


@among(HARMLESS)
def later_dates(export: Export) -> None:
    export.column(export.recipe.date)
    later = pd.Timedelta(days=export.random.randrange(400, 800))
    for table in export.tables.values():
        for column in table.select_dtypes("datetime"):
            table[column] += later


def _new_id(ids: pd.Series) -> Any:
    return ids.max() + 1000 if pd.api.types.is_numeric_dtype(ids) else "ZZQ"


def _with_new_keys(export: Export, rows: pd.DataFrame) -> pd.DataFrame:
    """And with other amounts, so that they are no copies."""
    recipe, rows = export.recipe, rows.reset_index(drop=True)
    if recipe.key:
        rows[recipe.key] = export.facts[recipe.key].max() + 1 + rows.index
    elif recipe.measure:
        rows[recipe.measure[1]] += [round(export.random.uniform(0.01, 2), 4) for _ in rows.index]
    else:
        rows[rows.select_dtypes("number").columns[-1]] += 10_000 * (1 + rows.index)
    return rows


@among(HARMLESS)
def new_parent_with_new_rows(export: Export) -> None:
    new, (name, column) = _new_id(export.column(export.recipe.parent)), export.recipe.parent
    export.tables[name] = pd.concat(
        [export.tables[name], export.tables[name].tail(1).assign(**{column: new})]
    )
    rows = _with_new_keys(export, export.facts.head(3)).assign(**{export.recipe.link[1]: new})
    export.set_facts(pd.concat([export.facts, rows]))


@among(HARMLESS)
def new_group(export: Export) -> None:
    export.edit(export.recipe.grouped, lambda values: values.mask(export.some(values, 0.1), "Newcomer"))


@among(HARMLESS)
def half_the_rows(export: Export) -> None:
    export.set_facts(export.facts[export.some(export.facts.iloc[:, 0], 0.5)])


@among(HARMLESS)
def the_later_half_of_the_rows(export: Export) -> None:
    export.set_facts(export.facts.iloc[len(export.facts) // 2 :])


@among(HARMLESS)
def three_times_the_rows(export: Export) -> None:
    export.set_facts(pd.concat([export.facts, _with_new_keys(export, pd.concat([export.facts] * 2))]))


@among(HARMLESS)
def a_few_larger_amounts(export: Export) -> None:
    export.edit(export.recipe.measure, lambda values: values.mask(export.some(values, 0.03), values * 50))


@among(HARMLESS)
def amounts_up_by_half(export: Export) -> None:
    export.edit(export.recipe.measure, lambda values: values * 1.5)


@among(HARMLESS)
def column_added(export: Export) -> None:
    export.facts.insert(1, "export_note", "checked")


@among(HARMLESS)
def columns_and_rows_reordered(export: Export) -> None:
    for name, table in export.tables.items():
        export.tables[name] = table.iloc[:, ::-1].sample(frac=1, random_state=export.random.randrange(1000))


@among(HARMLESS)
def file_renamed(export: Export) -> None:
    export.names[export.recipe.facts] = "Export (final)"


@among(HARMLESS)
def another_delimiter_and_encoding(export: Export) -> None:
    export.options |= {"sep": ";", "decimal": ",", "encoding": "utf-16"}


@among(HARMLESS)
def dates_in_a_form_that_is_read(export: Export) -> None:
    form = export.random.choice(["%d.%m.%Y", "%m/%d/%Y", "%d %b %Y"])
    export.edit(export.recipe.date, lambda days: _written(days, form))
