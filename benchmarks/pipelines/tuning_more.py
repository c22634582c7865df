"""Twenty more tasks to tune on."""

import pandas as pd

from benchmarks.pipelines.public import Public, numbered, whole_numbers
from benchmarks.pipelines.scoring import Expected
from benchmarks.pipelines.tasks import Made, task
from benchmarks.pipelines.untidy import Untidy


@task(
    "easy",
    "Clean up members.csv: drop the exact duplicate rows, and trim and lower-case region and smoker. Keep "
    "all the columns.",
)
def clean_members(public: Public, untidy: Untidy) -> Made:
    members = numbered(public.dabench("insurance.csv"), "member_id", 10_001)
    typed = members.assign(
        region=untidy.case_and_spaces(members.region), smoker=untidy.case_and_spaces(members.smoker)
    )
    return {"members.csv": untidy.duplicated(typed, 0.06)}, [Expected(members, columns_named=False)]


@task(
    "easy",
    "From the FTC export make a table of state, reports and total_loss, with the last two as plain numbers. "
    "Only keep states that lost more than $100 million, biggest loss first.",
)
def big_fraud_losses(public: Public, untidy: Untidy) -> Made:
    file, raw = public.ftc("State_Fraud_Reports_and_Losses")
    states = pd.DataFrame(
        {
            "state": raw["State"],
            "reports": whole_numbers(raw["# of Reports"]),
            "total_loss": whole_numbers(raw["Total $ Loss"]),
        }
    )
    big = states[states.total_loss > 100_000_000].sort_values("total_loss", ascending=False)
    return {"fraud_losses.csv": file}, [Expected(big, sorted_by=["total_loss"])]


@task(
    "easy",
    "throw out abalone with a height of 0 or above 0.5, then make a summary table by sex and rings with the "
    "count and the mean whole weight. only groups of 30 or more",
)
def abalone_weights(public: Public, untidy: Untidy) -> Made:
    abalone = public.dabench("abalone.csv")
    valid = abalone[(abalone.Height > 0) & (abalone.Height <= 0.5)]
    groups = valid.groupby(["Sex", "Rings"], as_index=False).agg(
        animals=("Sex", "size"), mean_weight=("Whole weight", "mean")
    )
    return {"abalone.csv": abalone}, [Expected(groups[groups.animals >= 30], columns_named=False)]


@task(
    "easy",
    "Add the airline's name to every flight. Some flights have an airline_id that isn't a uid in "
    "airlines.json; keep them and put Unknown as the name. Output flight_no, origin, destination, "
    "airline_name.",
)
def flights_with_airlines(public: Public, untidy: Untidy) -> Made:
    flights, airlines = _flights(public)
    flights["airline_id"] = untidy.orphans(flights.airline_id, 0.05, [13, 17, 99])
    names = flights.airline_id.map(airlines.set_index("uid").Airline).fillna("Unknown")
    named = flights.drop(columns="airline_id").assign(airline_name=names)
    return {"flights.csv": flights, "airlines.json": airlines}, [Expected(named)]


def _flights(public: Public) -> tuple[pd.DataFrame, pd.DataFrame]:
    raw, airlines = public.spider("flight_2", "flights", "airlines")
    flights = pd.DataFrame(
        {
            "airline_id": raw.Airline,
            "flight_no": raw.FlightNo,
            "origin": raw.SourceAirport.str.strip(),
            "destination": raw.DestAirport.str.strip(),
        }
    )
    return flights, airlines


@task(
    "easy",
    "Make a mailing list of the customers who have no orders, not counting cancelled ones as orders. "
    "Columns: customer_id, customer_name, customer_email, in alphabetical order of name.",
)
def customers_without_orders(public: Public, untidy: Untidy) -> Made:
    customers, orders, products = public.spider(
        "department_store", "Customers", "Customer_Orders", "Products"
    )
    buyers = orders[orders.order_status_code != "Cancelled"].customer_id
    rest = customers.loc[
        ~customers.customer_id.isin(buyers), ["customer_id", "customer_name", "customer_email"]
    ]
    files = {"customers.csv": customers, "orders.csv": orders, "products.csv": products}
    return files, [Expected(rest.sort_values("customer_name"), sorted_by=["customer_name"])]


@task(
    "easy",
    "Reshape the GDP workbook from wide to long: country, year, gdp_per_capita. year should be just the "
    "number, e.g. 1952. Skip the blank cells.",
)
def gdp_long(public: Public, untidy: Untidy) -> Made:
    wide = public.dabench("gapminder_gdp_asia.csv")
    for column in wide.columns[1:]:
        wide[column] = untidy.gaps(wide[column], 0.05)
    long = wide.melt("country", var_name="year", value_name="gdp_per_capita").dropna()
    return {"gdp_asia.xlsx": wide}, [Expected(long.assign(year=long.year.str[-4:].astype(int)))]


@task(
    "easy",
    "Bucket the concrete samples by age: 'early' up to and including 7 days, 'standard' for 8 to 28 days, "
    "'late' after that. For each bucket I want age_band, samples and avg_strength, rounded to 1 decimal.",
)
def strength_by_age(public: Public, untidy: Untidy) -> Made:
    concrete = public.tabular("concrete-strength.csv")
    bands = pd.cut(concrete.age, [0, 7, 28, float("inf")], labels=["early", "standard", "late"]).astype(str)
    summary = concrete.groupby(bands.rename("age_band")).strength.agg(samples="size", avg_strength="mean")
    return {"concrete.csv": concrete}, [Expected(summary.reset_index(), decimals={"avg_strength": 1})]


@task(
    "middling",
    "The booking system re-sends a reservation whenever it changes. Keep only the latest version of each "
    "Code by updated_at, then remove the ones whose status is now cancelled. I need Code, Room, Adults and "
    "guests (adults plus kids).",
)
def current_reservations(public: Public, untidy: Untidy) -> Made:
    (reservations,) = public.spider("inn_1", "Reservations")
    changes = {"status": ["confirmed", "cancelled"], "Adults": [1, 2, 3]}
    feed = untidy.resent(reservations.assign(status="confirmed"), "updated_at", changes)
    latest = feed.sort_values("updated_at").drop_duplicates("Code", keep="last")
    live = latest[latest.status != "cancelled"]
    current = live[["Code", "Room", "Adults"]].assign(guests=live.Adults + live.Kids)
    return {"reservation_feed.csv": feed}, [Expected(current)]


@task(
    "middling",
    "The dates in msft.csv are in a mix of formats (the ones with slashes are month first) and the prices "
    "have dollar signs. Roll it up by month: month as YYYY-MM, avg_close to 2 decimals, and total_volume. "
    "Oldest month first.",
)
def monthly_share_prices(public: Public, untidy: Untidy) -> Made:
    prices = public.dabench("microsoft.csv")[["Date", "Open", "Close", "Volume"]]
    days = pd.to_datetime(prices.Date, format="%d-%b-%y")
    typed = prices.assign(
        Date=untidy.mixed_dates(days, "%Y-%m-%d", "%m/%d/%Y", "%d %b %Y"),
        Open=prices.Open.map("${:,.2f}".format),
        Close=prices.Close.map("${:,.2f}".format),
    )
    months = prices.groupby(days.dt.strftime("%Y-%m").rename("month")).agg(
        avg_close=("Close", "mean"), total_volume=("Volume", "sum")
    )
    return {"msft.csv": typed}, [
        Expected(months.reset_index(), sorted_by=["month"], decimals={"avg_close": 2})
    ]


@task(
    "middling",
    "players.csv has holes. Where salary is blank, use the median salary of the players with the same "
    "contract_status; where home_runs is blank, use 0. Return player_id, salary, home_runs and "
    "times_on_base (hits + walks) for every player.",
)
def filled_players(public: Public, untidy: Untidy) -> Made:
    raw = public.dabench("baseball_data.csv")
    status = (
        pd.Series("reserved", raw.index)
        .mask(raw.indicator_of_arbitration_eligibility == 1, "arbitration")
        .mask(raw.indicator_of_free_agency_eligibility == 1, "free agent")
    )
    players = pd.DataFrame(
        {
            "player_id": raw.index + 1,
            "contract_status": status,
            "salary": untidy.gaps(raw.salary_in_thousands_of_dollars * 1000, 0.15).astype("Int64"),
            "hits": raw.number_of_hits,
            "walks": raw.number_of_walks,
            "home_runs": untidy.gaps(raw.number_of_home_runs, 0.04).astype("Int64"),
        }
    )
    medians = players.groupby("contract_status").salary.transform("median")
    filled = players[["player_id"]].assign(
        salary=players.salary.astype(float).fillna(medians),
        home_runs=players.home_runs.fillna(0),
        times_on_base=players.hits + players.walks,
    )
    return {"players.csv": players}, [Expected(filled)]


@task(
    "middling",
    "The barometer drops out now and then, and the log is out of order. Put it in time order, forward-fill "
    "the missing pressure readings, and add pressure_change: the filled pressure minus that of the hour "
    "before, blank on the first row. Just reading_time, pressure and pressure_change please.",
)
def hourly_pressure_changes(public: Public, untidy: Untidy) -> Made:
    raw = public.dabench("baro_2015.csv").rename(columns=str.strip).head(31 * 24)
    log = pd.DataFrame(
        {
            "reading_time": pd.to_datetime(raw["DATE TIME"], format="%m/%d/%Y %H:%M"),
            "wind_speed": raw.WINDSPEED,
            "air_temp": raw.AT,
            "pressure": untidy.gaps(raw.BARO, 0.12),
        }
    )
    pressure = log.pressure.ffill()
    changes = log[["reading_time"]].assign(pressure=pressure, pressure_change=pressure.diff())
    return {"station_log.csv": untidy.shuffled(log)}, [Expected(changes, sorted_by=["reading_time"])]


@task(
    "middling",
    "Build a table of the three happiest countries in each region by Happiness Score, with region, country, "
    "rank_in_region (1 = happiest) and above_region_avg, which is the country's score minus the average "
    "score of all the countries in its region, to 3 decimals.",
)
def happiest_by_region(public: Public, untidy: Untidy) -> Made:
    countries = public.dabench("2015.csv")
    scores = countries.groupby("Region")["Happiness Score"]
    ranked = pd.DataFrame(
        {
            "region": countries.Region,
            "country": countries.Country,
            "rank_in_region": scores.rank(ascending=False, method="min").astype(int),
            "above_region_avg": countries["Happiness Score"] - scores.transform("mean"),
        }
    )
    top = ranked[ranked.rank_in_region <= 3]
    return {"happiness.csv": untidy.shuffled(countries)}, [Expected(top, decimals={"above_region_avg": 3})]


@task(
    "middling",
    "I'd like a crosstab of malaria deaths (use the median estimate), summed by WHO region with the years "
    "across: region, deaths_2015, deaths_2016, deaths_2017, and then change, which is 2017 minus 2015. "
    "Leave Europe out.",
)
def deaths_by_year(public: Public, untidy: Untidy) -> Made:
    malaria = public.dabench("estimated_numbers.csv")
    kept = malaria[(malaria.Year >= 2015) & (malaria["WHO Region"] != "Europe")]
    wide = kept.pivot_table("No. of deaths_median", "WHO Region", "Year", aggfunc="sum").add_prefix("deaths_")
    wide["change"] = wide.deaths_2017 - wide.deaths_2015
    return {"malaria.csv": malaria}, [Expected(wide.reset_index(names="region"))]


@task(
    "middling",
    "Stack the two shifts' call reports as interval_start (an ISO timestamp), answered, abandoned; their "
    "headers don't match. Intervals around the handover are in both files and should be counted once. Then "
    "add answered_so_far, the cumulative number of calls answered through the day, including the current "
    "interval.",
)
def stacked_calls(public: Public, untidy: Untidy) -> Made:
    raw = public.dabench("20170413_000000_group_statistics.csv").rename(columns=str.strip)
    calls = pd.DataFrame(
        {
            "interval_start": pd.to_datetime(raw.timestamp, format="%b %d  %Y %I:%M:%S %p"),
            "answered": raw["num. calls answered"],
            "abandoned": raw["num. calls abandoned"],
        }
    )
    early = raw[["timestamp", "num. calls answered", "num. calls abandoned", "avg. wait time"]].iloc[:56]
    early["timestamp"] = calls.interval_start.dt.strftime("%m/%d/%Y %H:%M")
    late = calls.iloc[48:][::-1].set_axis(["start_time", "calls_answered", "calls_abandoned"], axis=1)[
        ["start_time", "calls_abandoned", "calls_answered"]
    ]
    stacked = calls.assign(answered_so_far=calls.answered.cumsum())
    return {"early_shift.csv": early, "late_shift.csv": late}, [Expected(stacked)]


@task(
    "middling",
    "Find the wines whose citric acid is more than 1.5 IQRs below the first quartile or above the third. "
    "Write those to a table called outliers (sample_id, citric_acid). From the remaining wines build a "
    "second table, quality_summary, with quality, wines (the count) and avg_citric_acid rounded to 4 "
    "decimals.",
)
def wine_outliers(public: Public, untidy: Untidy) -> Made:
    wines = numbered(public.tabular("wine-quality-white.csv").head(2000), "sample_id", 1)
    wines.columns = wines.columns.str.replace(" ", "_")
    low, high = wines.citric_acid.quantile([0.25, 0.75])
    usual = wines.citric_acid.between(low - 1.5 * (high - low), high + 1.5 * (high - low))
    summary = wines[usual].groupby("quality").citric_acid.agg(wines="size", avg_citric_acid="mean")
    return {"wines.csv": wines}, [
        Expected(wines.loc[~usual, ["sample_id", "citric_acid"]], "outliers"),
        Expected(summary.reset_index(), "quality_summary", decimals={"avg_citric_acid": 4}),
    ]


@task(
    "middling",
    "Summarise treatment costs by dog breed. One row per breed_name with total_cost, vaccination_cost "
    "(treatment type VAC only, 0 if there were none) and pct_of_total, the breed's share of all treatment "
    "costs as a percentage with one decimal.",
)
def costs_by_breed(public: Public, untidy: Untidy) -> Made:
    treatments, dogs, breeds, owners = public.spider("dog_kennels", "Treatments", "Dogs", "Breeds", "Owners")
    joined = treatments.merge(dogs, on="dog_id").merge(breeds, on="breed_code")
    joined["vaccination"] = joined.cost_of_treatment.where(joined.treatment_type_code == "VAC", 0)
    costs = joined.groupby("breed_name", as_index=False).agg(
        total_cost=("cost_of_treatment", "sum"), vaccination_cost=("vaccination", "sum")
    )
    costs["pct_of_total"] = 100 * costs.total_cost / costs.total_cost.sum()
    files = {"treatments.csv": treatments, "dogs.csv": dogs, "breeds.csv": breeds, "owners.csv": owners}
    return files, [Expected(costs, decimals={"pct_of_total": 1})]


_CONTINENT_SCHEMA = """\
version: 2
models:
  - name: continent_years
    description: One row for each continent and year, from 1982 onwards.
    columns:
      - name: continent
        description: The continent, in upper case.
        tests:
          - not_null
          - accepted_values: {values: [AFRICA, AMERICAS, ASIA, EUROPE, OCEANIA]}
      - name: year
        description: The year of the figures.
        tests: [not_null]
      - name: population
        description: The total population of the continent's countries.
      - name: avg_life_expectancy
        description: The plain average of the countries' life expectancy, rounded to 1 decimal.
      - name: long_lived_countries
        description: How many of the countries have a life expectancy of 70 or more.
        tests: [not_null]
"""


@task("middling", "Build the model in schema.yml")
def continent_model(public: Public, untidy: Untidy) -> Made:
    countries = public.dabench("gapminder_cleaned.csv")
    recent = countries[countries.year >= 1982]
    recent = recent.assign(continent=recent.continent.str.upper(), long_lived=recent.lifeexp >= 70)
    model = recent.groupby(["continent", "year"], as_index=False).agg(
        population=("pop", "sum"),
        avg_life_expectancy=("lifeexp", "mean"),
        long_lived_countries=("long_lived", "sum"),
    )
    files = {"gapminder.csv": countries, "schema.yml": _CONTINENT_SCHEMA}
    return files, [Expected(model, "continent_years", decimals={"avg_life_expectancy": 1})]


@task(
    "hard",
    "For every policy, show Policy_ID, Policy_Type_Code, claims (the number of claims on it), total_claimed "
    "(Amount_Claimed from the claims file) and total_settled (Amount_Settled from the settlements of those "
    "claims). Policies with no claims or settlements should get zeros.",
)
def policy_totals(public: Public, untidy: Untidy) -> Made:
    policies, claims, settlements = public.spider(
        "insurance_policies", "Customer_Policies", "Claims", "Settlements"
    )
    claims = claims[["Claim_ID", "Policy_ID", "Date_Claim_Made", "Amount_Claimed"]]
    settlements = settlements[["Settlement_ID", "Claim_ID", "Date_Claim_Settled", "Amount_Settled"]]
    settled = claims.Claim_ID.map(settlements.groupby("Claim_ID").Amount_Settled.sum())
    sums = (
        claims.assign(settled=settled)
        .groupby("Policy_ID")
        .agg(
            claims=("Claim_ID", "size"),
            total_claimed=("Amount_Claimed", "sum"),
            total_settled=("settled", "sum"),
        )
    )
    totals = policies[["Policy_ID", "Policy_Type_Code"]].join(sums, on="Policy_ID").fillna(0)
    return {"policies.csv": policies, "claims.csv": claims, "settlements.csv": settlements}, [
        Expected(totals)
    ]


@task(
    "hard",
    "The carrier names in departures.csv were typed by hand and many are misspelt. Match each to the "
    "closest Airline in airlines.csv, then count per airline. Output airline (the correct spelling), "
    "flights and destinations (the number of different ones).",
)
def misspelt_carriers(public: Public, untidy: Untidy) -> Made:
    flights, airlines = _flights(public)
    flights = untidy.some(flights, 0.6)
    names = flights.pop("airline_id").map(airlines.set_index("uid").Airline).rename("airline")
    counts = flights.groupby(names).destination.agg(flights="size", destinations="nunique")
    typed = flights.assign(carrier=untidy.case_and_spaces(untidy.misspelt(names, 0.25)))
    return {"departures.csv": typed, "airlines.csv": airlines}, [Expected(counts.reset_index())]


_INN_SCHEMA = """\
version: 2
models:
  - name: stays
    description: One row for each reservation.
    columns:
      - name: reservation_code
        description: The reservation's code.
        tests: [unique, not_null]
      - name: room_name
        description: The full name of the room.
        tests: [not_null]
      - name: check_in
        description: The day of arrival, as an ISO date. The export writes 19 September 2010 as 19-SEP-10.
      - name: nights
        description: The number of days from check-in to check-out.
      - name: revenue
        description: The nights times the reservation's nightly rate.
  - name: room_performance
    description: One row for each room.
    columns:
      - name: room_name
        description: The full name of the room.
        tests: [unique, not_null]
      - name: nights_sold
        description: The total nights of the room's stays.
      - name: revenue
        description: The total revenue of the room's stays.
      - name: revenue_rank
        description: The room's rank by revenue among all the rooms, where 1 is the highest.
"""


@task("hard", "Build the models in schema.yml")
def inn_models(public: Public, untidy: Untidy) -> Made:
    reservations, rooms = public.spider("inn_1", "Reservations", "Rooms")
    arrival = pd.to_datetime(reservations.CheckIn, format="%d-%b-%y")
    nights = (pd.to_datetime(reservations.CheckOut, format="%d-%b-%y") - arrival).dt.days
    stays = pd.DataFrame(
        {
            "reservation_code": reservations.Code,
            "room_name": reservations.Room.map(rooms.set_index("RoomId").roomName),
            "check_in": arrival,
            "nights": nights,
            "revenue": nights * reservations.Rate,
        }
    )
    sold = stays.groupby("room_name", as_index=False).agg(
        nights_sold=("nights", "sum"), revenue=("revenue", "sum")
    )
    sold["revenue_rank"] = sold.revenue.rank(ascending=False).astype(int)
    files = {"reservations.csv": reservations, "rooms.csv": rooms, "schema.yml": _INN_SCHEMA}
    return files, [Expected(stays, "stays"), Expected(sold, "room_performance")]
