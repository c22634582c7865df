"""Twenty tasks to tune on."""

import pandas as pd

from benchmarks.pipelines.public import Public, numbered, whole_numbers
from benchmarks.pipelines.scoring import Expected
from benchmarks.pipelines.tasks import Made, task
from benchmarks.pipelines.untidy import Untidy


@task(
    "easy",
    "Some rows are in the cardholder list twice, and Student and Married have been typed any old way. "
    "Remove the repeats and make those two columns upper case with no stray spaces. Leave everything else "
    "as it is.",
)
def clean_cardholders(public: Public, untidy: Untidy) -> Made:
    holders = (
        public.dabench("Credit.csv")
        .rename(columns={"Unnamed: 0": "CardholderId"})
        .drop(columns=["Gender", "Ethnicity"])
    )
    typed = holders.assign(
        Student=untidy.case_and_spaces(holders.Student), Married=untidy.case_and_spaces(holders.Married)
    )
    clean = holders.assign(Student=holders.Student.str.upper(), Married=holders.Married.str.upper())
    return {"cardholders.csv": untidy.duplicated(typed, 0.08)}, [Expected(clean, columns_named=False)]


@task(
    "easy",
    "I need the states with at least 100,000 reports as a clean table (state, reports_per_100k, reports), "
    "with real numbers instead of text. Sort it by reports, highest first.",
)
def busiest_states(public: Public, untidy: Untidy) -> Made:
    file, raw = public.ftc("State_Rankings_Fraud_and_Other_Reports")
    states = pd.DataFrame(
        {
            "state": raw["State"],
            "reports_per_100k": whole_numbers(raw["Reports per 100K Population"]),
            "reports": whole_numbers(raw["# of Reports"]),
        }
    )
    busy = states[states.reports >= 100_000].sort_values("reports", ascending=False)
    return {"state_rankings.csv": file}, [Expected(busy, sorted_by=["reports"])]


@task(
    "easy",
    "Ignore diamonds where x, y or z is 0, those are bad measurements. Then build a table with the number "
    "of stones and the average price for each cut and color, leaving out combinations with fewer than 1000 "
    "stones.",
)
def diamond_prices(public: Public, untidy: Untidy) -> Made:
    diamonds = public.tabular("diamonds.csv.gz")
    valid = diamonds[(diamonds[["x", "y", "z"]] != 0).all(axis=1)]
    groups = valid.groupby(["cut", "color"], as_index=False).agg(
        stones=("price", "size"), average_price=("price", "mean")
    )
    return {"diamonds.csv": diamonds}, [Expected(groups[groups.stones >= 1000], columns_named=False)]


@task(
    "easy",
    "Look up each tree's species in species.json and give me tree_id, plot_id, height_m and species_name "
    "for all the trees. Where the code has no match, species_name should say Unidentified.",
)
def trees_with_species(public: Public, untidy: Untidy) -> Made:
    trees, species = _trees(public, untidy)
    trees["species_code"] = untidy.orphans(trees.species_code, 0.05, ["UNKN", "PISI", "SALIX"])
    names = trees.species_code.map(species.set_index("code").scientific_name).fillna("Unidentified")
    named = trees.drop(columns="species_code").assign(species_name=names)
    return {"trees.csv": trees, "species.json": species}, [Expected(named)]


def _trees(public: Public, untidy: Untidy) -> tuple[pd.DataFrame, pd.DataFrame]:
    raw = public.dabench("tree.csv")
    trees = pd.DataFrame(
        {"tree_id": raw.LIVE_ID, "plot_id": raw.PLTID, "species_code": raw.SPP_SYMBOL, "height_m": raw.HT_M}
    )
    species = pd.DataFrame({"code": raw.SPP_SYMBOL, "scientific_name": raw.SCIENTIFIC_NAME})
    return untidy.some(trees, 0.12).copy(), species.drop_duplicates()


@task(
    "easy",
    "Which customers have never completed a lesson? Save them as a table with customer_id, last_name and "
    "amount_outstanding, largest amount first.",
)
def learners_without_lessons(public: Public, untidy: Untidy) -> Made:
    customers, lessons, vehicles = public.spider("driving_school", "Customers", "Lessons", "Vehicles")
    taught = lessons[lessons.lesson_status_code == "Completed"].customer_id
    rest = customers.loc[
        ~customers.customer_id.isin(taught), ["customer_id", "last_name", "amount_outstanding"]
    ]
    rest = rest.sort_values("amount_outstanding", ascending=False)
    files = {"customers.csv": customers, "lessons.csv": lessons, "vehicles.csv": vehicles}
    return files, [Expected(rest, sorted_by=["amount_outstanding"])]


@task(
    "easy",
    "The spending sheet has one column per year. Unpivot it so that there is one row per location, subject "
    "and year (a four-digit number), with the value in pct_gdp, and no rows for missing values.",
)
def spending_long(public: Public, untidy: Untidy) -> Made:
    raw = public.dabench("oecd_education_spending.csv")
    long = pd.DataFrame(
        {"location": raw.LOCATION, "subject": raw.SUBJECT, "year": raw.TIME, "pct_gdp": raw.Value}
    )
    wide = long.pivot(index=["location", "subject"], columns="year", values="pct_gdp").add_prefix("spend_")
    return {"education_spending.xlsx": wide.reset_index()}, [Expected(long.dropna())]


@task(
    "easy",
    "Group the workers into experience levels using exper: junior (under 5 years), mid (5 to 19) and senior "
    "(20 or more). Output a table of level, workers, avg_wage (2 decimals).",
)
def wages_by_experience(public: Public, untidy: Untidy) -> Made:
    workers = public.dabench("beauty and the labor market.csv")[
        ["wage", "lwage", "exper", "union", "married", "bigcity", "educ"]
    ]
    levels = pd.cut(workers.exper, [-1, 4, 19, float("inf")], labels=["junior", "mid", "senior"]).astype(str)
    summary = workers.groupby(levels.rename("level")).wage.agg(workers="size", avg_wage="mean")
    return {"workers.csv": workers}, [Expected(summary.reset_index(), decimals={"avg_wage": 2})]


@task(
    "middling",
    "An application can appear several times in this log, and only its most recent row (received_at) "
    "counts. Build a table of the applications that are currently approved, with application_id, purpose, "
    "duration and monthly_payment = credit_amount / duration, rounded to cents.",
)
def approved_loans(public: Public, untidy: Untidy) -> Made:
    loans = public.tabular("credit-g.csv")[
        ["purpose", "duration", "credit_amount", "housing", "job", "class"]
    ]
    loans["decision"] = loans.pop("class").map({"good": "approved", "bad": "declined"})
    changes = {"decision": ["approved", "declined", "withdrawn"], "duration": [12, 24, 36]}
    log = untidy.resent(numbered(loans, "application_id", 70_001), "received_at", changes)
    latest = log.sort_values("received_at").drop_duplicates("application_id", keep="last")
    live = latest[latest.decision == "approved"]
    approved = live[["application_id", "purpose", "duration"]].assign(
        monthly_payment=live.credit_amount / live.duration
    )
    return {"application_log.csv": log}, [Expected(approved, decimals={"monthly_payment": 2})]


@task(
    "middling",
    "Can you turn the daily coin prices into a monthly table, in date order? I want month (like 2017-03), "
    "trading_days, max_high and total_volume. Watch out: Date is written in several ways, with the day "
    "first where there are slashes, and Volume is text.",
)
def monthly_coin_prices(public: Public, untidy: Untidy) -> Made:
    prices = public.dabench("bitconnect_price.csv")
    days = pd.to_datetime(prices.Date, format="%b %d, %Y")
    typed = prices.assign(
        Date=untidy.mixed_dates(days, "%Y-%m-%d", "%d/%m/%Y", "%b %d, %Y"), Volume="$" + prices.Volume
    )
    prices["Volume"] = whole_numbers(prices.Volume)
    months = prices.groupby(days.dt.strftime("%Y-%m").rename("month")).agg(
        trading_days=("Date", "size"), max_high=("High", "max"), total_volume=("Volume", "sum")
    )
    return {"coin_prices.csv": typed}, [Expected(months.reset_index(), sorted_by=["month"])]


@task(
    "middling",
    "Prepare the passenger list for modelling. Fill missing Age with the median age of passengers of the "
    "same Pclass and Sex, fill missing Embarked with S, and add family_size = SibSp + Parch + 1. Keep only "
    "PassengerId, Age, Embarked and family_size.",
)
def filled_passengers(public: Public, untidy: Untidy) -> Made:
    passengers = public.dabench("titanic.csv")
    medians = passengers.groupby(["Pclass", "Sex"]).Age.transform("median")
    filled = passengers[["PassengerId"]].assign(
        Age=passengers.Age.fillna(medians),
        Embarked=passengers.Embarked.fillna("S"),
        family_size=passengers.SibSp + passengers.Parch + 1,
    )
    return {"passengers.csv": passengers}, [Expected(filled)]


@task(
    "middling",
    "Some days have no closing price: carry the last known close forward. Then work out the change in the "
    "close from the day before, in dollars (empty for the first day). Output date, close, daily_change, "
    "sorted by date.",
)
def daily_price_changes(public: Public, untidy: Untidy) -> Made:
    prices = (
        public.dabench("YAHOO-BTC_USD_D.csv")
        .query("Date >= '2019-09-01'")[["Date", "Open", "High", "Low", "Close"]]
        .round(2)
    )
    prices["Close"] = untidy.gaps(prices.Close, 0.12)
    close = prices.Close.ffill()
    changes = pd.DataFrame(
        {"date": pd.to_datetime(prices.Date), "close": close, "daily_change": close.diff()}
    )
    return {"btc_usd.csv": untidy.shuffled(prices)}, [Expected(changes, sorted_by=["date"])]


@task(
    "middling",
    "For each state, keep the two theft types with the most reports. Columns: state, theft_type, position "
    "(1 or 2) and pct_of_state, that type's reports as a percentage (0-100, one decimal) of the reports "
    "summed over all of the state's types.",
)
def top_theft_types(public: Public, untidy: Untidy) -> Made:
    _, raw = public.ftc("State_Identity_Theft_Reports")
    thefts = pd.DataFrame(
        {
            "state": raw["State"],
            "theft_type": raw["Theft Type"],
            "reports": whole_numbers(raw["# of Reports"]),
        }
    )
    reports = thefts.groupby("state").reports
    ranked = thefts[["state", "theft_type"]].assign(
        position=reports.rank(ascending=False, method="min").astype(int),
        pct_of_state=100 * thefts.reports / reports.transform("sum"),
    )
    top = ranked[ranked.position <= 2]
    return {"identity_theft.csv": untidy.shuffled(thefts)}, [Expected(top, decimals={"pct_of_state": 1})]


@task(
    "middling",
    "Pivot the arrests from 2010 onwards so that there is one row per year, with the sum of Count for each "
    "Category in its own column: year, person, property, society, group_b. Add a total column too.",
)
def arrests_by_category(public: Public, untidy: Untidy) -> Made:
    arrests = public.dabench("arrest_expungibility.csv").rename(columns={"Date": "Year"})
    wide = arrests[arrests.Year >= 2010].pivot_table("Count", "Year", "Category", aggfunc="sum").astype(int)
    wide = wide.rename(columns=lambda name: name.removeprefix("Crimes Against ").lower()).rename(
        columns={"group b offenses": "group_b"}
    )
    return {"arrests.csv": arrests}, [Expected(wide.assign(total=wide.sum(axis=1)).reset_index(names="year"))]


@task(
    "middling",
    "Combine the old and the new trading export into one table with date, close and quantity. They name "
    "their columns differently and overlap by a few weeks, so keep each day only once. Add "
    "cumulative_quantity, a running total of quantity in date order.",
)
def stacked_trades(public: Public, untidy: Untidy) -> Made:
    raw = public.dabench("GODREJIND.csv")
    trades = pd.DataFrame(
        {
            "date": pd.to_datetime(raw.Date, format="%d-%b-%Y"),
            "close": raw["Close Price"],
            "quantity": raw["Total Traded Quantity"],
        }
    )
    old = raw[["Symbol", "Date", "Close Price", "Total Traded Quantity"]].iloc[:300]
    new = trades.iloc[280:][::-1].set_axis(["trade_date", "close", "traded_qty"], axis=1)[
        ["trade_date", "traded_qty", "close"]
    ]
    stacked = trades.assign(cumulative_quantity=trades.quantity.cumsum())
    return {"export_old.csv": old, "export_new.csv": new}, [Expected(stacked)]


@task(
    "middling",
    "Treat a block as an outlier if its Population is more than 3 standard deviations from the mean. I want "
    "two outputs. unusual_blocks: block_id and Population of the outliers. value_by_age: for the other "
    "blocks, one row per HouseAge with blocks (how many) and avg_value (mean MedianHouseValue, 3 decimals).",
)
def housing_outliers(public: Public, untidy: Untidy) -> Made:
    blocks = numbered(public.dabench("my_test_01.csv"), "block_id", 501)
    usual = (blocks.Population - blocks.Population.mean()).abs() <= 3 * blocks.Population.std()
    summary = blocks[usual].groupby("HouseAge").MedianHouseValue.agg(blocks="size", avg_value="mean")
    return {"housing.csv": blocks}, [
        Expected(blocks.loc[~usual, ["block_id", "Population"]], "unusual_blocks"),
        Expected(summary.reset_index(), "value_by_age", decimals={"avg_value": 3}),
    ]


@task(
    "middling",
    "Break the lessons down by the state that the customer lives in, for states with any lessons. Give "
    "state, booked_value (the price of all lessons), completed_value (the price of the completed ones, or "
    "0) and booked_pct, the state's percentage of the overall booked_value, rounded to 1 decimal.",
)
def lessons_by_state(public: Public, untidy: Untidy) -> Made:
    lessons, customers, addresses, staff = public.spider(
        "driving_school", "Lessons", "Customers", "Addresses", "Staff"
    )
    joined = lessons.merge(customers, on="customer_id").merge(
        addresses, left_on="customer_address_id", right_on="address_id"
    )
    joined["completed"] = joined.price.where(joined.lesson_status_code == "Completed", 0)
    states = joined.groupby(joined.state_province_county.rename("state")).agg(
        booked_value=("price", "sum"), completed_value=("completed", "sum")
    )
    states["booked_pct"] = 100 * states.booked_value / states.booked_value.sum()
    files = {
        "lessons.csv": lessons,
        "customers.csv": customers,
        "addresses.csv": addresses,
        "staff.csv": staff,
    }
    return files, [Expected(states.reset_index(), decimals={"booked_pct": 1})]


_STATION_SCHEMA = """\
version: 2
models:
  - name: station_summers
    description: One row for each station and month, for June, July and August only.
    columns:
      - name: station
        description: The station's code.
        tests: [not_null]
      - name: month
        description: The number of the month.
        tests:
          - not_null
          - accepted_values: {values: [6, 7, 8], quote: false}
      - name: days_observed
        description: The number of daily readings.
      - name: avg_max_c
        description: The average of the daily maximum in Celsius, rounded to 1 decimal.
      - name: warm_days
        description: The number of days on which the maximum was 25 Celsius or more.
        tests: [not_null]
"""


@task("middling", "Create the table that schema.yml describes from the weather readings.")
def station_model(public: Public, untidy: Untidy) -> Made:
    raw = public.dabench("weather_data_1864.csv")
    readings = pd.DataFrame(
        {
            "station": raw.station,
            "date": raw.datetime_dt,
            "tmax_c": raw.obs_value,
            "tmax_f": raw.TMAX_F.round(2),
        }
    )
    days = readings.assign(month=readings.date.str[5:7].astype(int), warm=readings.tmax_c >= 25)
    model = (
        days[days.month.between(6, 8)]
        .groupby(["station", "month"], as_index=False)
        .agg(days_observed=("date", "size"), avg_max_c=("tmax_c", "mean"), warm_days=("warm", "sum"))
    )
    files = {"readings.csv": readings, "schema.yml": _STATION_SCHEMA}
    return files, [Expected(model, "station_summers", decimals={"avg_max_c": 1})]


@task(
    "hard",
    "One row per student, including those who play nothing: StuID, LName, gaming_hours (their total "
    "Hours_Played in video games), sports (how many sports they do) and sport_hours (their total "
    "HoursPerWeek). Use 0 rather than blanks.",
)
def student_hours(public: Public, untidy: Untidy) -> Made:
    students, games, sports = public.spider("game_1", "Student", "Plays_Games", "SportsInfo")
    totals = [
        games.groupby("StuID").agg(gaming_hours=("Hours_Played", "sum")),
        sports.groupby("StuID").agg(sports=("SportName", "size"), sport_hours=("HoursPerWeek", "sum")),
    ]
    hours = students.set_index("StuID")[["LName"]].join(totals).fillna(0).reset_index()
    return {"students.csv": students, "plays_games.csv": games, "sports_info.csv": sports}, [Expected(hours)]


@task(
    "hard",
    "The field crew's species names are full of typos and odd capitals. Fuzzy-match them to the official "
    "list in species.csv; every one is a species on that list. For each species that was recorded, give "
    "scientific_name as in the list, trees (how many) and tallest_m.",
)
def misspelt_species(public: Public, untidy: Untidy) -> Made:
    trees, species = _trees(public, untidy)
    names = trees.pop("species_code").map(species.set_index("code").scientific_name).rename("scientific_name")
    counts = trees.groupby(names).height_m.agg(trees="size", tallest_m="max")
    typed = trees.assign(species=untidy.case_and_spaces(untidy.misspelt(names, 0.25)))
    return {"field_notes.csv": typed, "species.csv": species}, [Expected(counts.reset_index())]


_WORLD_SCHEMA = """\
version: 2
models:
  - name: country_profiles
    description: One row for each country.
    columns:
      - name: country_code
        description: The three-letter code.
        tests: [unique, not_null]
      - name: continent
        description: The continent that the country is in.
        tests: [not_null]
      - name: capital_name
        description: The name of the capital city, whose id is in the country's Capital. Null if it has none.
      - name: city_population
        description: The total population of the country's listed cities, or 0 if none is listed.
        tests: [not_null]
  - name: continent_summary
    description: One row for each continent.
    columns:
      - name: continent
        description: The continent's name.
        tests: [unique, not_null]
      - name: countries
        description: The number of countries.
      - name: city_population
        description: The sum of its countries' city_population.
      - name: city_rank
        description: The continent's rank by city_population, where 1 is the largest.
"""


@task("hard", "Please build both models defined in schema.yml.")
def world_models(public: Public, untidy: Untidy) -> Made:
    countries, cities = public.spider("world_1", "country", "city")
    countries = countries[["Code", "Name", "Continent", "Region", "Population", "Capital"]].astype(
        {"Capital": "Int64"}
    )
    cities["Name"] = cities.Name.str.strip()
    profiles = pd.DataFrame(
        {
            "country_code": countries.Code,
            "continent": countries.Continent,
            "capital_name": countries.Capital.map(cities.set_index("ID").Name),
            "city_population": countries.Code.map(cities.groupby("CountryCode").Population.sum())
            .fillna(0)
            .astype(int),
        }
    )
    summary = profiles.groupby("continent", as_index=False).agg(
        countries=("country_code", "size"), city_population=("city_population", "sum")
    )
    summary["city_rank"] = summary.city_population.rank(ascending=False).astype(int)
    files = {"countries.csv": countries, "cities.csv": cities, "schema.yml": _WORLD_SCHEMA}
    return files, [Expected(profiles, "country_profiles"), Expected(summary, "continent_summary")]
