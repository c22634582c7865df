"""The pipelines on which drift is tried. `ramify run`'s own team makes each, from a scripted model's replies.

The replies are fixed and correct, so only the contracts are the team's work. Those of the part `held-out`
were first run after the detection and the repairs were finished.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

import ramify
from benchmarks.pipelines.public import Public
from ramify.teams.data.pipelines.lead import build_pipeline
from ramify.testing import ScriptedModel

Tables = dict[str, pd.DataFrame]
Place = tuple[str, str]
"""A table and its column."""


@dataclass(frozen=True)
class Recipe:
    name: str
    part: str
    tables: Callable[[Public], Tables]
    steps: list[tuple[str, str, str, str]]
    """Each has its phase, its table's name, its instruction, and the reply that carries it out."""
    facts: str
    """The table that nothing else points at."""
    measure: Place | None = None
    category: Place | None = None
    sought: str = ""
    """A value of `category` that a step looks for."""
    synonyms: tuple[str, str] = ("", "")
    """A slip for `sought`, and another word for it."""
    grouped: Place | None = None
    date: Place | None = None
    key: str | None = None
    """Of `facts`."""
    link: Place | None = None
    parent: Place | None = None
    """What `link` points at."""

    def make(self, inputs: Path, out: Path) -> Path:
        def reply(request: ramify.Request) -> object:
            if request.output_schema:
                fields = [
                    {"phase": phase, "name": name or None, "instruction": text, "output": bool(name)}
                    for phase, name, text, _ in self.steps
                ]
                return {"steps": fields}
            system, prompt = request.messages[0].content, request.messages[1].content
            phase, _, _, code = next(step for step in self.steps if step[2] in prompt)
            return "pass" if "operators" in system and phase != "prepare" else code

        goal = " ".join(text for _, _, text, _ in self.steps)
        job = ramify.Job(goal=goal, paths=[inputs], out=str(out))
        answer = ramify.run(
            build_pipeline, job, goal, True, [], model=ScriptedModel(reply), on_question=None
        ).output
        if not answer.answered:
            raise SystemExit(f"The team did not make {self.name}: {answer.text}")
        return Path(answer.recipe)


def _jaffle(public: Public) -> Tables:
    seeds = sorted((public.folder / "analysis/jaffle_shop/seeds").glob("*.csv"))
    tables = {file.stem: pd.read_csv(file) for file in seeds}
    tables["raw_orders"]["order_date"] = pd.to_datetime(tables["raw_orders"].order_date)
    return tables


def _inn(public: Public) -> Tables:
    rooms, stays = public.spider("inn_1", "Rooms", "Reservations")
    days = {column: pd.to_datetime(stays[column], format="%d-%b-%y") for column in ("CheckIn", "CheckOut")}
    return {"rooms": rooms, "reservations": stays.assign(**days).sort_values("CheckIn")}


def _world(public: Public) -> Tables:
    city, country = public.spider("world_1", "city", "country")
    return {"city": city.iloc[::4], "country": country[["Code", "Name", "Continent", "Region", "GNP"]]}


def _shares(public: Public) -> Tables:
    prices = public.dabench("microsoft.csv").iloc[:, 1:]
    return {"prices": prices.assign(Date=pd.to_datetime(prices.Date, format="%d-%b-%y"))}


def _weather(public: Public) -> Tables:
    readings = public.dabench("weather_data_1864.csv").iloc[::4]
    kept = readings[["station", "obs_type", "obs_value"]]
    return {"readings": kept.assign(observed_on=pd.to_datetime(readings.datetime_dt))}


def _kennels(public: Public) -> Tables:
    dogs, treatments = public.spider("dog_kennels", "Dogs", "Treatments")
    return {
        "dogs": dogs[["dog_id", "breed_code", "size_code", "name", "weight"]],
        "treatments": treatments.assign(date_of_treatment=pd.to_datetime(treatments.date_of_treatment)),
    }


def _flights(public: Public) -> Tables:
    tables = public.spider("flight_2", "airlines", "airports", "flights")
    trimmed = [table.map(lambda cell: cell.strip() if isinstance(cell, str) else cell) for table in tables]
    return dict(zip(("airlines", "airports", "flights"), trimmed, strict=True))


def _trees(public: Public) -> Tables:
    return {"trees": public.dabench("tree.csv").iloc[::10]}


def _languages(public: Public) -> Tables:
    spoken, country = public.spider("world_1", "countrylanguage", "country")
    return {"spoken": spoken, "country": country[["Code", "Name", "Continent", "Population"]]}


def _passengers(public: Public) -> Tables:
    return {"passengers": public.dabench("titanic.csv")}


def _trades(public: Public) -> Tables:
    trades = public.dabench("GODREJIND.csv").iloc[:150]
    return {"trades": trades.assign(Date=pd.to_datetime(trades.Date, format="%d-%b-%Y"))}


RECIPES = [
    Recipe(
        "jaffle",
        "development",
        _jaffle,
        [
            (
                "build",
                "orders",
                "Give what was paid for each order that was not returned, by each method.",
                """SELECT o.id AS order_id, o.user_id AS customer_id, o.order_date,
                sum(CASE WHEN p.payment_method = 'credit_card' THEN p.amount ELSE 0 END) / 100 AS card,
                sum(CASE WHEN p.payment_method = 'coupon' THEN p.amount ELSE 0 END) / 100 AS coupon,
                sum(CASE WHEN p.payment_method = 'bank_transfer' THEN p.amount ELSE 0 END) / 100 AS bank,
                sum(CASE WHEN p.payment_method = 'gift_card' THEN p.amount ELSE 0 END) / 100 AS gift,
                sum(p.amount) / 100 AS amount
                FROM raw_orders o JOIN raw_payments p ON p.order_id = o.id
                WHERE o.status <> 'returned' GROUP BY o.id, o.user_id, o.order_date""",
            ),
            (
                "build",
                "customers",
                "List every customer, with the first order and the lifetime value.",
                """SELECT c.id AS customer_id, c.first_name, min(o.order_date) AS first_order,
                sum(o.amount) AS lifetime_value
                FROM raw_customers c LEFT JOIN orders o ON o.customer_id = c.id
                GROUP BY c.id, c.first_name""",
            ),
        ],
        facts="raw_payments",
        measure=("raw_payments", "amount"),
        category=("raw_orders", "status"),
        sought="returned",
        synonyms=("returnd", "sent back"),
        date=("raw_orders", "order_date"),
        key="id",
        link=("raw_payments", "order_id"),
        parent=("raw_orders", "id"),
    ),
    Recipe(
        "inn",
        "development",
        _inn,
        [
            ("prepare", "", "Leave out the rustic rooms.", "drop(rooms, decor = 'rustic')"),
            (
                "prepare",
                "",
                "Work out the takings of each stay.",
                "compute(reservations, takings = Rate * date_diff('day', CheckIn, CheckOut))",
            ),
            (
                "build",
                "takings",
                "Sum up those takings by month, room and bed, without the stays that have no room.",
                """SELECT strftime(s.CheckIn, '%Y-%m') AS month, s.Room AS room, r.bedType AS bed,
                sum(s.takings) AS takings
                FROM reservations s JOIN rooms r ON s.Room = r.RoomId GROUP BY ALL""",
            ),
        ],
        facts="reservations",
        measure=("reservations", "Rate"),
        category=("rooms", "decor"),
        sought="rustic",
        synonyms=("rustik", "country style"),
        grouped=("rooms", "bedType"),
        date=("reservations", "CheckIn"),
        key="Code",
        link=("reservations", "Room"),
        parent=("rooms", "RoomId"),
    ),
    Recipe(
        "world",
        "development",
        _world,
        [
            (
                "analyse",
                "urban",
                "For each region of Europe, give the number of cities and their people.",
                """places = country[['Code', 'Continent', 'Region']]
both = city.merge(places, left_on='CountryCode', right_on='Code')
both = both[both.Continent == 'Europe']
result = both.groupby('Region').agg(cities=('ID', 'size'), people=('Population', 'sum')).reset_index()""",
            )
        ],
        facts="city",
        measure=("city", "Population"),
        category=("country", "Continent"),
        sought="Europe",
        synonyms=("Europa", "European continent"),
        grouped=("country", "Region"),
        key="ID",
        link=("city", "CountryCode"),
        parent=("country", "Code"),
    ),
    Recipe(
        "shares",
        "development",
        _shares,
        [
            (
                "build",
                "monthly",
                "Give each month's mean closing price and its volume.",
                "SELECT strftime(Date, '%Y-%m') AS month, avg(Close) AS mean_close, sum(Volume) AS volume "
                "FROM prices GROUP BY ALL",
            )
        ],
        facts="prices",
        measure=("prices", "Close"),
        date=("prices", "Date"),
    ),
    Recipe(
        "weather",
        "development",
        _weather,
        [
            ("prepare", "", "Keep the readings of TMAX.", "keep(readings, obs_type = 'TMAX')"),
            (
                "build",
                "highs",
                "Give the mean high of each station and month.",
                "SELECT station, month(observed_on) AS month, avg(obs_value) AS high "
                "FROM readings GROUP BY ALL",
            ),
        ],
        facts="readings",
        measure=("readings", "obs_value"),
        category=("readings", "obs_type"),
        sought="TMAX",
        synonyms=("T_MAX", "maximum temperature"),
        grouped=("readings", "station"),
        date=("readings", "observed_on"),
    ),
    Recipe(
        "kennels",
        "development",
        _kennels,
        [
            (
                "build",
                "costs",
                "Give each breed's cost of treatments other than WALK, and the latest of them.",
                """SELECT d.breed_code, sum(t.cost_of_treatment) AS cost, max(t.date_of_treatment) AS latest
                FROM treatments t JOIN dogs d USING (dog_id)
                WHERE t.treatment_type_code <> 'WALK' GROUP BY 1""",
            )
        ],
        facts="treatments",
        measure=("treatments", "cost_of_treatment"),
        category=("treatments", "treatment_type_code"),
        sought="WALK",
        synonyms=("Walk.", "STROLL"),
        grouped=("dogs", "breed_code"),
        date=("treatments", "date_of_treatment"),
        key="treatment_id",
        link=("treatments", "dog_id"),
        parent=("dogs", "dog_id"),
    ),
    Recipe(
        "flights",
        "development",
        _flights,
        [
            (
                "build",
                "departures",
                "Count the flights from each city, leaving out those of Virgin America.",
                """SELECT p.City AS city, count(*) AS flights FROM flights f
                JOIN airports p ON f.SourceAirport = p.AirportCode JOIN airlines a ON f.Airline = a.uid
                WHERE a.Airline <> 'Virgin America' GROUP BY 1""",
            )
        ],
        facts="flights",
        category=("airlines", "Airline"),
        sought="Virgin America",
        synonyms=("Virgin Amerika", "Virgin"),
        grouped=("airports", "City"),
        link=("flights", "SourceAirport"),
        parent=("airports", "AirportCode"),
    ),
    Recipe(
        "trees",
        "development",
        _trees,
        [
            (
                "analyse",
                "heights",
                "For each species but PIPO, give the number of trees and their mean height.",
                """kept = df[df['SPP_SYMBOL'] != 'PIPO']
result = kept.groupby('SCIENTIFIC_NAME')['HT_M'].agg(trees='size', height='mean').reset_index()""",
            )
        ],
        facts="trees",
        measure=("trees", "HT_M"),
        category=("trees", "SPP_SYMBOL"),
        sought="PIPO",
        synonyms=("PI-PO", "PONDEROSA"),
        grouped=("trees", "SCIENTIFIC_NAME"),
        key="LIVE_ID",
    ),
    Recipe(
        "languages",
        "held-out",
        _languages,
        [
            (
                "build",
                "speakers",
                "Give the speakers of each language outside Asia.",
                """SELECT s.Language AS language, sum(s.Percentage * c.Population / 100) AS speakers
                FROM spoken s JOIN country c ON s.CountryCode = c.Code
                WHERE c.Continent <> 'Asia' GROUP BY 1""",
            )
        ],
        facts="spoken",
        measure=("spoken", "Percentage"),
        category=("country", "Continent"),
        sought="Asia",
        synonyms=("Asien", "Asian continent"),
        grouped=("spoken", "Language"),
        link=("spoken", "CountryCode"),
        parent=("country", "Code"),
    ),
    Recipe(
        "passengers",
        "held-out",
        _passengers,
        [
            ("prepare", "", "Fill the missing ages with the median.", "fill(passengers, [Age], median)"),
            (
                "build",
                "ports",
                "Give each port's fares, its mean age and its number of female passengers.",
                """SELECT Embarked AS port, sum(Fare) AS fares, avg(Age) AS age,
                count(*) FILTER (Sex = 'female') AS women FROM passengers GROUP BY 1""",
            ),
        ],
        facts="passengers",
        measure=("passengers", "Fare"),
        category=("passengers", "Sex"),
        sought="female",
        synonyms=("femal", "woman"),
        grouped=("passengers", "Embarked"),
        key="PassengerId",
    ),
    Recipe(
        "trades",
        "held-out",
        _trades,
        [
            (
                "analyse",
                "weekly",
                "For the series EQ, give each week's turnover.",
                """kept = df[df['Series'] == 'EQ']
week = kept['Date'].dt.strftime('%G-%V').rename('week')
result = kept.groupby(week)['Turnover'].sum().reset_index()""",
            )
        ],
        facts="trades",
        measure=("trades", "Turnover"),
        category=("trades", "Series"),
        sought="EQ",
        synonyms=("E.Q.", "Equity"),
        date=("trades", "Date"),
    ),
]
