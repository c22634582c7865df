"""More tasks to tune on, worded as people ask for things."""

import pandas as pd

from benchmarks.pipelines.public import Public, numbered, whole_numbers
from benchmarks.pipelines.scoring import Expected
from benchmarks.pipelines.tasks import Made, task
from benchmarks.pipelines.untidy import Untidy


def _columns(table: pd.DataFrame, **sources: str) -> pd.DataFrame:
    return pd.DataFrame({name: table[source] for name, source in sources.items()})


def _bookings(public: Public) -> pd.DataFrame:
    (raw,) = public.spider("inn_1", "Reservations")
    check_in, check_out = (pd.to_datetime(raw[day], format="%d-%b-%y") for day in ("CheckIn", "CheckOut"))
    return _columns(raw, booking_id="Code", room_id="Room", rate="Rate", adults="Adults", kids="Kids").assign(
        guest=(raw.FirstName + " " + raw.LastName).str.title(),
        check_in=check_in,
        nights=(check_out - check_in).dt.days,
    )


def _rooms(public: Public) -> pd.DataFrame:
    (raw,) = public.spider("inn_1", "Rooms")
    return _columns(raw, room_id="RoomId", room_name="roomName", decor="decor", base_price="basePrice")


def _countries(public: Public) -> pd.DataFrame:
    (raw,) = public.spider("world_1", "country")
    return _columns(raw, code="Code", country="Name", continent="Continent", population="Population")


def _cities(public: Public) -> pd.DataFrame:
    (raw,) = public.spider("world_1", "city")
    cities = _columns(raw, city_id="ID", city="Name", country_code="CountryCode", residents="Population")
    return cities[cities.residents >= 150_000]


def _flights(public: Public) -> tuple[pd.DataFrame, pd.DataFrame]:
    flights, airlines = public.spider("flight_2", "flights", "airlines")
    return (
        _columns(flights, airline_id="Airline", flight_no="FlightNo").assign(
            origin=flights.SourceAirport.str.strip(), destination=flights.DestAirport.str.strip()
        ),
        _columns(airlines, airline_id="uid", airline="Airline"),
    )


def _members(public: Public) -> pd.DataFrame:
    return numbered(public.dabench("insurance.csv").round({"charges": 2}), "member_id", 5001)


def _cardholders(public: Public) -> pd.DataFrame:
    raw = public.dabench("Credit.csv")
    holders = _columns(
        raw, age="Age", cards="Cards", student="Student", credit_limit="Limit", balance="Balance"
    )
    return numbered(holders, "account_id", 701)


def _passengers(public: Public) -> pd.DataFrame:
    raw = public.dabench("titanic.csv")
    return _columns(
        raw,
        passenger_id="PassengerId",
        ticket_class="Pclass",
        sex="Sex",
        age="Age",
        fare="Fare",
        port="Embarked",
    )


def _happiness(public: Public) -> pd.DataFrame:
    return _columns(public.dabench("2015.csv"), country="Country", region="Region", score="Happiness Score")


def _share_prices(public: Public) -> pd.DataFrame:
    raw = public.dabench("microsoft.csv")
    days = _columns(raw, date="Date", close="Close", volume="Volume")
    return days.assign(date=pd.to_datetime(days.date, format="%d-%b-%y")).sort_values(
        "date", ignore_index=True
    )


def _malaria(public: Public) -> pd.DataFrame:
    return _columns(
        public.dabench("estimated_numbers.csv"),
        country="Country",
        region="WHO Region",
        year="Year",
        cases="No. of cases_median",
        deaths="No. of deaths_median",
    )


def _departments(public: Public) -> pd.DataFrame:
    raw = public.dabench("city_departments_in_current_budget.csv")
    return _columns(raw, department="Department Name", service_area="dept_group")


def _schema(model: str, description: str, **columns: str) -> str:
    lines = [
        "version: 2",
        "",
        "models:",
        f"  - name: {model}",
        f'    description: "{description}"',
        "    columns:",
    ]
    for name, meaning in columns.items():
        lines += [f"      - name: {name}", f'        description: "{meaning}"']
    return "\n".join(lines) + "\n"


@task(
    "easy",
    "For the pricing call tomorrow: what do smokers aged 40 and up cost us on average, by region and sex? "
    "region, sex, members, avg_charges (to the cent). Legal won't let us show a group with fewer than 15 "
    "people in it.",
)
def older_smoker_costs(public: Public, untidy: Untidy) -> Made:
    members = _members(public)
    kept = members[(members.smoker == "yes") & (members.age >= 40)]
    groups = kept.groupby(["region", "sex"], as_index=False).charges.agg(members="size", avg_charges="mean")
    return {"members.csv": members}, [Expected(groups[groups.members >= 15], decimals={"avg_charges": 2})]


@task(
    "easy",
    "which rooms do families go for? only look at bookings with at least one kid, and give me the room id, "
    "the number of those bookings and their nights added up. don't bother with rooms that had under 20 of "
    "them",
)
def family_rooms(public: Public, untidy: Untidy) -> Made:
    bookings = _bookings(public)
    rooms = (
        bookings[bookings.kids > 0].groupby("room_id", as_index=False).nights.agg(stays="size", nights="sum")
    )
    return {"bookings.csv": bookings}, [Expected(rooms[rooms.stays >= 20], columns_named=False)]


@task(
    "middling",
    "Three different people kept the front desk ledger, and it shows. Could you boil it down to one line a "
    "month, going by check_in? I'd like month (YYYY-MM), stays and takings, oldest month at the top. Takings "
    "is the amount column added up; you'll have to get past the dollar signs. Oh, and the dates with slashes "
    "are day first.",
)
def ledger_by_month(public: Public, untidy: Untidy) -> Made:
    bookings = _bookings(public)
    amounts = bookings.rate * bookings.nights
    ledger = bookings[["booking_id", "guest"]].assign(
        check_in=untidy.mixed_dates(bookings.check_in, "%d/%m/%Y", "%Y-%m-%d", "%b %d, %Y"),
        amount=amounts.map("${:,.2f}".format),
    )
    months = amounts.groupby(bookings.check_in.dt.strftime("%Y-%m").rename("month")).agg(
        stays="size", takings="sum"
    )
    return {"ledger.csv": ledger}, [Expected(months.reset_index(), sorted_by=["month"])]


@task(
    "middling",
    "Monthly view of the share price history pls: month like 2017-03, avg_close (2 decimals), shares_traded "
    "(total volume). It was pasted together from a few sites so the dates are all over the place, US order "
    "where it's ambiguous. A day whose volume says n/a still counts towards the average close.",
)
def shares_by_month(public: Public, untidy: Untidy) -> Made:
    days = _share_prices(public)
    days["volume"] = untidy.gaps(days.volume, 0.06)
    pasted = days.assign(
        date=untidy.mixed_dates(days.date, "%m/%d/%Y", "%d %B %Y", "%Y-%m-%d"),
        volume=days.volume.map("{:,.0f}".format, na_action="ignore").fillna("n/a"),
    )
    months = days.groupby(days.date.dt.strftime("%Y-%m").rename("month")).agg(
        avg_close=("close", "mean"), shares_traded=("volume", "sum")
    )
    return {"price_history.csv": pasted}, [Expected(months.reset_index(), decimals={"avg_close": 2})]


@task(
    "middling",
    "I'm writing a piece on the happiest places in each part of the world. Pull the three best-scoring "
    "countries per region (fewer if it hasn't got three) and show how far each sits above the mean score of "
    "its whole region. Call that lead and round it to two places. The other columns are region, country and "
    "score.",
)
def happiest_by_region(public: Public, untidy: Untidy) -> Made:
    scores = _happiness(public)
    leads = scores.assign(lead=scores.score - scores.groupby("region").score.transform("mean"))
    best = leads.sort_values("score", ascending=False).groupby("region").head(3)
    return {"happiness.csv": untidy.shuffled(scores)}, [Expected(best, decimals={"lead": 2})]


@task(
    "hard",
    "A stay is worth rate times nights. For every room I'd like to see its two most valuable stays, with "
    "room_name, booking_id, stay_value and pct_of_room, i.e. what percentage of all that room's money came "
    "from the one stay (1 decimal). If two are worth the same, take the lower booking_id.",
)
def biggest_stays(public: Public, untidy: Untidy) -> Made:
    bookings, rooms = _bookings(public), _rooms(public)
    stays = bookings.merge(rooms).assign(stay_value=lambda stay: stay.rate * stay.nights)
    stays["pct_of_room"] = 100 * stays.stay_value / stays.groupby("room_id").stay_value.transform("sum")
    best = stays.sort_values(["stay_value", "booking_id"], ascending=[False, True]).groupby("room_id").head(2)
    return {"bookings.csv": bookings, "rooms.csv": rooms}, [
        Expected(best[["room_name", "booking_id", "stay_value", "pct_of_room"]], decimals={"pct_of_room": 1})
    ]


@task(
    "easy",
    "Nobody remembers the airline numbers, so swap them for names. Some flights have an id we don't have on "
    "file; keep those and put Charter. Should end up as airline, flight_no, origin, destination.",
)
def named_flights(public: Public, untidy: Untidy) -> Made:
    flights, airlines = _flights(public)
    flights["airline_id"] = untidy.orphans(flights.airline_id, 0.05, [40, 41, 77])
    named = flights.merge(airlines, how="left").fillna({"airline": "Charter"}).drop(columns="airline_id")
    return {"flights.csv": flights, "airlines.json": airlines}, [Expected(named)]


@task(
    "middling",
    "Card fees are due. The rate depends on how many cards the account holds (see fee_rates), and anything "
    "not listed there pays the standard 0.02. Send me account_id and fee = balance x rate, rounded to cents, "
    "but only for accounts that actually have a balance above zero.",
)
def card_fees(public: Public, untidy: Untidy) -> Made:
    accounts = _cardholders(public)
    rates = pd.DataFrame({"cards": [1, 2, 3, 5], "rate": [0.035, 0.03, 0.025, 0.015]})
    owing = accounts[accounts.balance > 0].merge(rates, how="left")
    fees = owing[["account_id"]].assign(fee=owing.balance * owing.rate.fillna(0.02))
    return {"accounts.csv": accounts, "fee_rates.xlsx": rates}, [Expected(fees, decimals={"fee": 2})]


@task(
    "hard",
    "Reception types the room name freehand on each invoice, typos and all. Every one of them is meant to be "
    "one of the rooms in rooms.csv, so work out which is closest and then tell me what each room brought in: "
    "room_name (spelled properly), invoices, billed. Biggest earner first.",
)
def billed_by_typed_room(public: Public, untidy: Untidy) -> Made:
    rooms = _rooms(public)
    stays = _bookings(public).merge(rooms).assign(amount=lambda stay: stay.rate * stay.nights)
    invoices = _columns(stays, invoice_no="booking_id", amount="amount").assign(
        room=untidy.case_and_spaces(untidy.misspelt(stays.room_name, 0.3))
    )
    totals = stays.groupby("room_name", as_index=False).amount.agg(invoices="size", billed="sum")
    return {"invoices.csv": invoices, "rooms.csv": rooms}, [
        Expected(totals.sort_values("billed", ascending=False), sorted_by=["billed"])
    ]


@task(
    "hard",
    "How much did each service area claim in expenses? The claims only say which department, and people "
    "can't spell, so match them to the nearest name on the official list. Rejected claims shouldn't be in "
    "it. Two columns is plenty: service_area, total_claimed.",
)
def claims_by_service_area(public: Public, untidy: Untidy) -> Made:
    """The amounts are card balances, and the statuses are ours."""
    departments = _departments(public)
    claims = numbered(untidy.shuffled(pd.concat([departments] * 8)), "claim_id", 1)
    claims["amount"] = _cardholders(public).balance + 20
    claims["status"] = untidy.orphans(pd.Series("paid", index=claims.index), 0.3, ["rejected", "pending"])
    typed = claims.drop(columns="service_area").assign(department=untidy.misspelt(claims.department, 0.3))
    totals = (
        claims[claims.status != "rejected"]
        .groupby("service_area", as_index=False)
        .amount.agg(total_claimed="sum")
    )
    return {"claims.csv": typed, "departments.csv": departments}, [Expected(totals)]


@task(
    "middling",
    "The booking system appends a new row whenever somebody edits a reservation, and only the newest "
    "updated_at is true. Who's still confirmed as of now? booking_id, guest and nights will do.",
)
def still_confirmed(public: Public, untidy: Untidy) -> Made:
    bookings = _bookings(public)[["booking_id", "guest", "room_id", "nights"]].assign(status="confirmed")
    log = untidy.resent(
        bookings, "updated_at", {"status": ["confirmed", "cancelled", "on hold"], "nights": [1, 3, 5]}
    )
    latest = log.sort_values("updated_at").drop_duplicates("booking_id", keep="last")
    return {"booking_log.csv": log}, [
        Expected(latest[latest.status == "confirmed"][["booking_id", "guest", "nights"]])
    ]


@task(
    "middling",
    "Need a list of accounts that are over their limit, with account_id and over_by (balance minus "
    "credit_limit). Careful, an account can be in the feed several times - go by its most recent synced_at. "
    "Exactly at the limit is not over.",
)
def over_the_limit(public: Public, untidy: Untidy) -> Made:
    accounts = _cardholders(public)[["account_id", "credit_limit", "balance"]]
    feed = untidy.resent(
        accounts, "synced_at", {"credit_limit": [500, 1000, 2500], "balance": [0, 740, 1000, 1825]}
    )
    latest = feed.sort_values("synced_at").drop_duplicates("account_id", keep="last")
    over = latest[["account_id"]].assign(over_by=latest.balance - latest.credit_limit)
    return {"account_feed.csv": feed}, [Expected(over[over.over_by > 0])]


@task(
    "easy",
    "Can you tidy the mailing list before it goes out? Emails in lower case, room codes in capitals, no "
    "stray spaces around either, and once that's done no repeated rows. Same two columns, email and "
    "last_room.",
)
def clean_mailing_list(public: Public, untidy: Untidy) -> Made:
    """The addresses are ours."""
    guests = _bookings(public).drop_duplicates("guest").head(250)
    tidy = pd.DataFrame(
        {
            "email": guests.guest.str.lower().str.replace(" ", ".") + "@example.com",
            "last_room": guests.room_id,
        }
    )
    return {"mailing_list.csv": untidy.duplicated(tidy, 0.3).apply(untidy.case_and_spaces)}, [Expected(tidy)]


@task(
    "easy",
    "Passenger headcount grid: ticket_class down the side, ports across the top as cherbourg (C), queenstown "
    "(Q) and southampton (S). Ignore the couple of people with no port.",
)
def headcount_grid(public: Public, untidy: Untidy) -> Made:
    passengers = _passengers(public)
    ports = passengers.port.map({"C": "cherbourg", "Q": "queenstown", "S": "southampton"})
    return {"passengers.csv": passengers}, [
        Expected(pd.crosstab(passengers.ticket_class, ports).reset_index())
    ]


@task(
    "middling",
    "My director wants to see malaria deaths then and now, side by side. One row per region, with the totals "
    "for those years in deaths_2010 and deaths_2017, plus change (the later minus the earlier).",
)
def deaths_then_and_now(public: Public, untidy: Untidy) -> Made:
    estimates = _malaria(public)
    wide = estimates.pivot_table("deaths", "region", "year", aggfunc="sum")[[2010, 2017]].add_prefix(
        "deaths_"
    )
    return {"malaria.csv": estimates}, [
        Expected(wide.assign(change=wide.deaths_2017 - wide.deaths_2010).reset_index())
    ]


@task(
    "middling",
    "Audit wants the unusually expensive members pulled out. Their definition: charges more than 1.5 "
    "interquartile ranges above the upper quartile (quartiles over everyone, interpolated the usual way). "
    "Those go in a table called for_review and everybody else in routine, both with just member_id and "
    "charges.",
)
def expensive_members(public: Public, untidy: Untidy) -> Made:
    members = _members(public)
    lower, upper = members.charges.quantile([0.25, 0.75])
    high, shown = members.charges > upper + 1.5 * (upper - lower), members[["member_id", "charges"]]
    return {"members.csv": members}, [
        Expected(shown[high], name="for_review"),
        Expected(shown[~high], name="routine"),
    ]


@task(
    "hard",
    "Split the fares into odd_fares and normal_fares for me. Odd means over 2 sample standard deviations "
    "from the mean of the passenger's own ticket class, in either direction. Zero fares were staff, so throw "
    "them out before you calculate anything. Keep passenger_id, ticket_class and fare in each.",
)
def odd_fares(public: Public, untidy: Untidy) -> Made:
    passengers = _passengers(public)
    paid = passengers[passengers.fare > 0][["passenger_id", "ticket_class", "fare"]]
    fares = paid.groupby("ticket_class").fare
    odd = (paid.fare - fares.transform("mean")).abs() > 2 * fares.transform("std")
    return {"passengers.csv": passengers}, [
        Expected(paid[odd], name="odd_fares"),
        Expected(paid[~odd], name="normal_fares"),
    ]


@task(
    "middling",
    "This came out of the reporting tool with a heading on top and small print at the bottom. I just want "
    "the data: country, cases, deaths, with the figures as proper numbers. The Total line isn't a country.",
)
def table_from_bulletin(public: Public, untidy: Untidy) -> Made:
    estimates = _malaria(public)
    table = estimates[(estimates.year == 2017) & (estimates.region == "Africa")][
        ["country", "cases", "deaths"]
    ]
    lines = [
        "Malaria bulletin: African region,,",
        "Median estimates for 2017,,",
        ",,",
        "Country,Estimated cases,Estimated deaths",
        *(
            f'"{country}","{cases:,}","{deaths:,}"'
            for country, cases, deaths in table.itertuples(index=False)
        ),
        f'Total,"{table.cases.sum():,}","{table.deaths.sum():,}"',
        ",,",
        '"Note: figures are modelled, and may be revised.",,',
        "Source: World Health Organization,,",
    ]
    return {"bulletin.csv": "\n".join(lines) + "\n"}, [Expected(table)]


@task(
    "middling",
    "There are holes in the closing prices where the feed dropped out. Assume the price stayed wherever it "
    "last was, then add the move since the previous trading day (empty for the very first one). date, close, "
    "move, in date order - the file isn't.",
)
def daily_moves(public: Public, untidy: Untidy) -> Made:
    days = _share_prices(public)[["date", "close"]]
    days["close"] = untidy.gaps(days.close, 0.12)
    filled = days.assign(close=days.close.ffill(), move=days.close.ffill().diff())
    return {"closes.csv": untidy.shuffled(days)}, [Expected(filled, sorted_by=["date"])]


@task(
    "easy",
    "Which countries don't have a single entry in big_cities.csv? Name and population, please. Uninhabited "
    "ones (population 0) aren't interesting.",
)
def countries_without_cities(public: Public, untidy: Untidy) -> Made:
    countries, cities = _countries(public), _cities(public)
    left = countries[~countries.code.isin(cities.country_code) & (countries.population > 0)]
    return {"countries.csv": countries, "big_cities.csv": cities}, [
        Expected(left[["country", "population"]], columns_named=False)
    ]


@task(
    "easy",
    "Chasing money today. Give me booking_id, guest and check_in for the bookings we have no payment "
    "against. A payment that bounced doesn't count as one.",
)
def unpaid_bookings(public: Public, untidy: Untidy) -> Made:
    """The payments are ours."""
    bookings = _bookings(public)
    payments = numbered(untidy.duplicated(untidy.some(bookings, 0.9), 0.2)[["booking_id"]], "payment_id", 1)
    payments["status"] = untidy.orphans(pd.Series("cleared", index=payments.index), 0.12, ["bounced"])
    unpaid = bookings[~bookings.booking_id.isin(payments.booking_id[payments.status == "cleared"])]
    return {"bookings.csv": bookings, "payments.csv": payments}, [
        Expected(unpaid[["booking_id", "guest", "check_in"]])
    ]


@task(
    "middling",
    "Lots of ages are missing and the model chokes on blanks. Use the median age of passengers of the same "
    "sex and ticket class for those. Then I also need a life_stage, child if under 16 and otherwise adult, "
    "based on the filled-in age. Return passenger_id, age, life_stage for everyone.",
)
def filled_ages(public: Public, untidy: Untidy) -> Made:
    passengers = _passengers(public)
    ages = passengers.age.fillna(passengers.groupby(["sex", "ticket_class"]).age.transform("median"))
    filled = passengers[["passenger_id"]].assign(
        age=ages, life_stage=(ages < 16).map({True: "child", False: "adult"})
    )
    return {"passengers.csv": passengers}, [Expected(filled)]


@task(
    "middling",
    "Where does the claims money go? By region, I'm after total_charges, how much of that is down to smokers "
    "(smoker_charges), and pct_of_all, the region's slice of the company-wide total out of 100. One decimal "
    "on the percentage.",
)
def regional_slices(public: Public, untidy: Untidy) -> Made:
    members = _members(public)
    regions = (
        members.assign(smoked=members.charges.where(members.smoker == "yes", 0))
        .groupby("region", as_index=False)
        .agg(total_charges=("charges", "sum"), smoker_charges=("smoked", "sum"))
    )
    regions["pct_of_all"] = 100 * regions.total_charges / members.charges.sum()
    return {"members.csv": members}, [Expected(regions, decimals={"pct_of_all": 1})]


@task(
    "easy",
    "The charting tool can't cope with a column per year. Reshape this so each row is a country, a year and "
    "that year's number of cases, and skip the empty cells.",
)
def cases_made_long(public: Public, untidy: Untidy) -> Made:
    estimates = _malaria(public)
    long = untidy.some(estimates[estimates.year >= 2012][["country", "year", "cases"]], 0.9)
    wide = long.pivot_table("cases", "country", "year").astype("Int64").reset_index()
    return {"cases_by_year.csv": wide}, [Expected(long, columns_named=False)]


@task(
    "hard",
    "Putting together a fact sheet on Oceania. Each of its countries gets a row, with big_city_residents "
    "(everyone living in its cities in big_cities.csv) and languages (how many are listed for it), next to "
    "the country name under country. Where there's nothing to count I'd rather see 0 than a blank.",
)
def oceania_fact_sheet(public: Public, untidy: Untidy) -> Made:
    countries, cities = _countries(public), _cities(public)
    (raw,) = public.spider("world_1", "countrylanguage")
    languages = _columns(raw, country_code="CountryCode", language="Language", pct_speaking="Percentage")
    oceania = countries[countries.continent == "Oceania"]
    sheet = oceania[["country"]].assign(
        big_city_residents=oceania.code.map(cities.groupby("country_code").residents.sum()).fillna(0),
        languages=oceania.code.map(languages.country_code.value_counts()).fillna(0),
    )
    return {"countries.csv": countries, "big_cities.csv": cities, "languages.csv": languages}, [
        Expected(sheet)
    ]


@task(
    "easy",
    "Marketing thinks in age bands: 'under 30', '30-49', '50-64' and '65+'. How many cardholders fall in "
    "each, and what's their mean balance to the nearest dollar? (Label the bands exactly like that.)",
)
def balances_by_age_band(public: Public, untidy: Untidy) -> Made:
    holders = _cardholders(public)
    bands = pd.cut(holders.age, [0, 29, 49, 64, 200], labels=["under 30", "30-49", "50-64", "65+"]).astype(
        str
    )
    table = (
        holders.groupby(bands.rename("band"))
        .balance.agg(cardholders="size", mean_balance="mean")
        .reset_index()
    )
    return {"cardholders.csv": holders}, [Expected(table, columns_named=False, decimals={"mean_balance": 0})]


@task(
    "hard",
    "I downloaded the trading history twice, in June and in September, and the two overlap by a few weeks. "
    "Some volumes were corrected in between, so trust September when a day is in both. What I need is a "
    "single list from earliest to latest of date, volume and volume_to_date, which keeps adding up as you go "
    "down.",
)
def joined_downloads(public: Public, untidy: Untidy) -> Made:
    raw = public.dabench("bitconnect_price.csv")
    days = pd.DataFrame(
        {"date": pd.to_datetime(raw.Date, format="%b %d, %Y"), "volume": whole_numbers(raw.Volume)}
    )
    june, september = days[days.date <= "2017-06-20"], days[days.date >= "2017-05-25"]
    june = june.assign(volume=june.volume.mask(june.date >= "2017-06-10", june.volume * 9 // 10))
    days = days.sort_values("date")
    return {"download_june.csv": june, "download_september.csv": september}, [
        Expected(days.assign(volume_to_date=days.volume.cumsum()), sorted_by=["date"])
    ]


@task("easy", "Build the model that schema.yml describes.")
def airline_networks(public: Public, untidy: Untidy) -> Made:
    flights, airlines = _flights(public)
    flights = untidy.some(flights, 0.6)
    schema = _schema(
        "airline_networks",
        "One row per airline that has flights.",
        airline="The airline's full name.",
        flight_count="Number of flights it operates.",
        destinations_served="Number of different airports that its flights go to.",
    )
    networks = flights.merge(airlines).groupby("airline", as_index=False).destination
    return {"flights.csv": flights, "airlines.csv": airlines, "schema.yml": schema}, [
        Expected(networks.agg(flight_count="size", destinations_served="nunique"), name="airline_networks")
    ]


@task("middling", "We documented room_performance in the yml but never wrote it, could you?")
def room_performance(public: Public, untidy: Untidy) -> Made:
    bookings, rooms = _bookings(public), _rooms(public)
    schema = _schema(
        "room_performance",
        "How each of the inn's rooms has sold.",
        room_id="Primary key.",
        room_name="Name on the door.",
        first_check_in="Date of the room's earliest check-in.",
        revenue="Nightly rate times nights, over all of its bookings.",
        discounted_bookings="How many bookings were sold at a rate below the room's base price.",
    )
    stays = bookings.merge(rooms)
    table = (
        stays.assign(value=stays.rate * stays.nights, discounted=stays.rate < stays.base_price)
        .groupby(["room_id", "room_name"], as_index=False)
        .agg(
            first_check_in=("check_in", "min"),
            revenue=("value", "sum"),
            discounted_bookings=("discounted", "sum"),
        )
    )
    return {"bookings.csv": bookings, "rooms.csv": rooms, "schema.yml": schema}, [
        Expected(table, name="room_performance")
    ]


@task(
    "middling",
    "country, year, cases and yearly_change (cases minus the same country's figure the year before, blank in "
    "its first year), for the Americas only. When a country didn't report, carry its own previous number "
    "forward first.",
)
def yearly_case_changes(public: Public, untidy: Untidy) -> Made:
    estimates = _malaria(public).drop(columns="deaths").sort_values(["country", "year"])
    estimates["cases"] = untidy.gaps(estimates.cases, 0.15).where(estimates.year > 2010, estimates.cases)
    americas = estimates[estimates.region == "Americas"]
    filled = americas[["country", "year"]].assign(cases=americas.groupby("country").cases.ffill())
    return {"reported_cases.csv": untidy.shuffled(estimates.astype({"cases": "Int64"}))}, [
        Expected(filled.assign(yearly_change=filled.groupby("country").cases.diff()))
    ]


@task(
    "middling",
    "A few bookings were saved without a rate. Just assume the average of that room's other rates, no "
    "rounding at that stage, so that every booking can have a bill (rate by nights, to the cent). All I need "
    "back is booking_id and bill.",
)
def estimated_bills(public: Public, untidy: Untidy) -> Made:
    bookings = _bookings(public)
    bookings["rate"] = untidy.gaps(bookings.rate, 0.08)
    rates = bookings.rate.fillna(bookings.groupby("room_id").rate.transform("mean"))
    bills = bookings[["booking_id"]].assign(bill=rates * bookings.nights)
    return {"bookings.csv": bookings}, [Expected(bills, decimals={"bill": 2})]


@task(
    "easy",
    "Same department, five ways of typing it, because of capitals and extra spaces at the ends. Put them all "
    "in upper case, trimmed, and count the tickets for each (department, tickets). Some tickets got exported "
    "twice; one ticket_no is one ticket.",
)
def tickets_by_department(public: Public, untidy: Untidy) -> Made:
    """The tickets are ours."""
    tickets = numbered(
        untidy.some(pd.concat([_departments(public)[["department"]]] * 20), 0.5), "ticket_no", 9001
    )
    export = untidy.duplicated(tickets, 0.15)
    counts = tickets.department.str.upper().value_counts().reset_index(name="tickets")
    return {"tickets.csv": export.assign(department=untidy.case_and_spaces(export.department))}, [
        Expected(counts)
    ]
