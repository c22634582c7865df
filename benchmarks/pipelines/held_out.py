"""The forty tasks to report on, half of them imported. Do not read further if you tune the system."""

import pandas as pd

from benchmarks.pipelines.held_out_more import *  # noqa: F403  (tasks_of looks for the tasks here)
from benchmarks.pipelines.public import Public, numbered, whole_numbers
from benchmarks.pipelines.scoring import Expected
from benchmarks.pipelines.tasks import Made, task
from benchmarks.pipelines.untidy import Untidy


def _wikipedia(public: Public, table: str) -> pd.DataFrame:
    return pd.read_csv(public.folder / "analysis/wikitablequestions/tables" / f"{table}.csv")


def _survey(public: Public, file: str, **options) -> pd.DataFrame:
    return pd.read_csv(public.folder / "messy-csv/pollock-survey" / file, **options)


def _payments(public: Public) -> pd.DataFrame:
    raw = _survey(public, "over25k-transparency.csv", thousands=",")
    payments = pd.DataFrame(
        {
            "posted_on": pd.to_datetime(raw.Date, format="%d/%m/%Y"),
            "expense_area": raw["Expense area"],
            "supplier": raw.Supplier,
            "amount": raw.Amount,
        }
    )
    return numbered(payments, "payment_id", 40_001)


def _wines(public: Public) -> pd.DataFrame:
    """Without the wines that were sold, or whose consumption is not a whole number of bottles."""
    raw = _survey(public, "Wine_Cellar_Consumption_dataset_14-15.csv")
    raw.columns = ["region", "vintage", "wine", "bottles"]
    raw = raw[(raw.region != "WINES SOLD") & raw.bottles.str.fullmatch(r"\d+")]
    return raw.assign(
        region=raw.region.str.replace("( ", "(").str.split().str.join(" ").str.title(),
        wine=raw.wine.str.split().str.join(" "),
        bottles=raw.bottles.astype(int),
    ).reset_index(drop=True)


@task(
    "easy",
    "Some sightings were submitted more than once under a new record_id. If longitude and latitude are both "
    "the same it's the same tree, so keep the one with the lowest record_id. Also trim species and make it "
    "lowercase. Same four columns out.",
)
def distinct_sightings(public: Public, untidy: Untidy) -> Made:
    sightings = numbered(untidy.duplicated(_survey(public, "OccurrenceData351.csv"), 0.1), "record_id", 1)
    first = sightings.drop_duplicates(["longitude", "latitude"])
    typed = sightings.assign(species=untidy.case_and_spaces(sightings.species))
    return {"sightings.csv": untidy.shuffled(typed)}, [
        Expected(first.assign(species=first.species.str.lower()))
    ]


@task(
    "easy",
    "Hi, I grabbed this off the FTC site for a slide. Could you get just the ten payment methods into a "
    "proper table (none of the totals or the source line underneath)? I'd like method, reports and "
    "loss_millions as numbers, so $275M is 275, with the costliest method on top. Thanks!",
)
def losses_by_method(public: Public, untidy: Untidy) -> Made:
    file, raw = public.ftc("Fraud_Reports_by_Payment_Method")
    raw = raw.rename(columns=str.strip).head(10)
    methods = pd.DataFrame(
        {
            "method": raw["Payment Method"],
            "reports": whole_numbers(raw["# of Reports"]),
            "loss_millions": whole_numbers(raw["Total $ Loss"].str.removesuffix("M")),
        }
    ).sort_values("loss_millions", ascending=False)
    return {"payment_methods.csv": file}, [Expected(methods, sorted_by=["loss_millions"])]


@task(
    "easy",
    "Democratic members only. Columns:\n"
    "- district (the number, 7 rather than 7th District)\n"
    "- representative\n"
    "- town\n"
    "- county\n"
    "Town and county share a field at the moment. Order by district.",
)
def members_by_district(public: Public, untidy: Untidy) -> Made:
    raw = _wikipedia(public, "204-580").drop(columns="Term of Service")
    # Two rows have Wikipedia's notes or markup in a cell.
    raw = raw[~(raw.Party + raw["Home Town, County"]).str.contains("\n")]
    homes = raw["Home Town, County"].str.extract(r"(?P<town>.+), (?P<county>.+)")
    members = homes.assign(district=raw.index + 1, representative=raw.Representative)
    return {"house_members.csv": untidy.shuffled(raw)}, [
        Expected(members[raw.Party == "Democratic"], sorted_by=["district"])
    ]


@task(
    "easy",
    "Audit has asked for an exceptions list: every payment over 50,000 to a supplier that isn't in "
    "approved_suppliers.json. They want payment_id, supplier and amount, from largest to smallest.",
)
def unapproved_payments(public: Public, untidy: Untidy) -> Made:
    payments = _payments(public)
    approved = untidy.some(payments[["supplier"]].drop_duplicates(), 0.7).sort_values("supplier")
    flagged = payments[(payments.amount > 50_000) & ~payments.supplier.isin(approved.supplier)]
    flagged = flagged[["payment_id", "supplier", "amount"]].sort_values("amount", ascending=False)
    vendors = numbered(approved.rename(columns={"supplier": "name"}), "vendor_no", 100)
    return {"payments.csv": payments, "approved_suppliers.json": vendors}, [
        Expected(flagged, sorted_by=["amount"])
    ]


@task(
    "easy",
    "100m heats - drop the DNS and DQ rows, then summary table by nationality with number of runners and "
    "fastest time. skip countries left with just one runner",
)
def sprinters_by_country(public: Public, untidy: Untidy) -> Made:
    heats = _wikipedia(public, "204-259").astype({"Rank": "Int64"})
    finished = heats[heats.Rank.notna()].astype({"Time": float})
    countries = finished.groupby("Nationality", as_index=False).agg(
        runners=("Name", "size"), fastest=("Time", "min")
    )
    return {"heats.csv": heats}, [Expected(countries[countries.runners > 1], columns_named=False)]


@task(
    "easy",
    "Our scorers sheet has a column for each competition, which is no good for the database. Convert it to "
    "player, competition (the column heading as it stands), goals. We don't store zeros, and the Total "
    "column isn't a competition.",
)
def goals_long(public: Public, untidy: Untidy) -> Made:
    sheet = _wikipedia(public, "204-925").iloc[:-2]
    long = (
        sheet.drop(columns="Total")
        .rename(columns={"Name": "player"})
        .melt("player", var_name="competition", value_name="goals")
    )
    return {"scorers.xlsx": sheet}, [Expected(long[long.goals > 0])]


_WINE_COUNTRIES = {
    "France": [
        "Alsace",
        "Bordeaux (Red)",
        "Bordeaux (White)",
        "Burgundy (Red)",
        "Burgundy (White)",
        "Champagne",
        "Cognac",
        "Jura",
        "Loire",
        "Rhone",
    ],
    "Germany": ["Mosel", "Rhine"],
    "Portugal": ["Madeira", "Port"],
    "United Kingdom": ["England / Wales"],
}


@task(
    "easy",
    "Tag each line of the cellar book with its country from regions.csv, falling back to Elsewhere for "
    "regions that aren't listed. Return line_no, wine, country, bottles.",
)
def wines_with_countries(public: Public, untidy: Untidy) -> Made:
    wines = numbered(_wines(public), "line_no", 1)
    countries = {region: country for country, regions in _WINE_COUNTRIES.items() for region in regions}
    tagged = wines[["line_no", "wine", "bottles"]].assign(
        country=wines.region.map(countries).fillna("Elsewhere")
    )
    regions = pd.DataFrame(countries.items(), columns=["region", "country"])
    return {"cellar_book.csv": wines, "regions.csv": regions}, [Expected(tagged)]


@task(
    "middling",
    "Need a monthly sales table from the webshop export, in calendar order.\n\n"
    "month: e.g. 2018-02\n"
    "units: total Qty\n"
    "revenue: Qty x Price summed, 2 decimals\n\n"
    "Heads up, it's a UK system so 03/02/2018 is 3 February, though some rows came through in other date "
    "styles. Price still has the $ on it.",
)
def monthly_shop_sales(public: Public, untidy: Untidy) -> Made:
    raw = pd.read_csv(public.folder / "messy-csv/pollock-polluted/source.csv")
    days = pd.to_datetime(raw.DATE, format="%d/%m/%Y")
    export = raw[["DATE", "PRODUCTID", "ProductType", "Qty", "Price"]].assign(
        DATE=untidy.mixed_dates(days, "%d/%m/%Y", "%d/%m/%Y", "%Y-%m-%d", "%d %B %Y")
    )
    sales = pd.DataFrame({"units": raw.Qty, "revenue": raw.Qty * raw.Price.str.lstrip("$").astype(float)})
    months = sales.groupby(days.dt.strftime("%Y-%m").rename("month")).sum().reset_index()
    return {"webshop_export.csv": export}, [Expected(months, sorted_by=["month"], decimals={"revenue": 2})]


@task(
    "middling",
    "I'm writing a piece on how the '86 season fell apart and want a week-by-week table, week 1 first. "
    "Result has our score and then the opponent's. Give me week, margin (our points minus theirs), "
    "wins_to_date counting that week, and form, the average margin over that game and the two before it "
    "to one decimal. For weeks 1 and 2 just average the games there are.",
)
def season_form(public: Public, untidy: Untidy) -> Made:
    games = _wikipedia(public, "203-334").drop(columns="NFL Recap")
    points = games.Result.str.extract(r"(\d+)\D(\d+)").astype(int)
    margin = points[0] - points[1]
    weeks = pd.DataFrame(
        {
            "week": games.Week,
            "margin": margin,
            "wins_to_date": (margin > 0).cumsum(),
            "form": margin.rolling(3, min_periods=1).mean(),
        }
    )
    return {"season_1986.csv": games}, [Expected(weeks, sorted_by=["week"], decimals={"form": 1})]


@task(
    "middling",
    "Append the three state downloads into one table, minus their titles and footnotes. Areas that straddle "
    "a state line are listed by each state with the same count; they should only be there once. Fields: area "
    "(unchanged), reports, pct_of_reports (out of the combined table's total, 0-100, 1 dp).",
)
def stacked_states(public: Public, untidy: Untidy) -> Made:
    folder = public.folder / "analysis/kramabench/legal/State MSA Identity Theft data"
    files = {
        f"{state.lower()}.csv": folder / f"{state}.csv"
        for state in ("Massachusetts", "NewHampshire", "Vermont")
    }
    listed = pd.concat(pd.read_csv(file, skiprows=2, thousands=",").dropna() for file in files.values())
    areas = listed.set_axis(["area", "reports"], axis=1).drop_duplicates().astype({"reports": int})
    areas["pct_of_reports"] = 100 * areas.reports / areas.reports.sum()
    return files, [Expected(areas, decimals={"pct_of_reports": 1})]


@task(
    "middling",
    "One row per contributor with the years side by side: contributor, reports_2022, reports_2023, "
    "reports_2024, growth_pct. Growth is the percent change from 2022 to 2024, rounded to 1 decimal. Where "
    "someone sent nothing in a year leave that cell blank, and growth too if it can't be worked out.",
)
def contributors_by_year(public: Public, untidy: Untidy) -> Made:
    file = public.folder / "analysis/kramabench/legal/2024_CSN_Data_Contributors.csv"
    raw = pd.read_csv(file, skiprows=3, encoding="cp1252", dtype=str)
    raw = raw[raw.Year.isin(["2022", "2023", "2024"])]
    counts = pd.DataFrame(
        {
            "year": raw.Year.astype(int),
            "contributor": raw["Data Contributor"],
            "reports": whole_numbers(raw["# of Reports"]),
        }
    )
    wide = counts.pivot(index="contributor", columns="year", values="reports").astype("Int64")
    wide = wide.add_prefix("reports_")
    wide["growth_pct"] = 100 * (wide.reports_2024 / wide.reports_2022 - 1)
    return {"contributors.csv": counts}, [Expected(wide.reset_index(), decimals={"growth_pct": 1})]


@task(
    "middling",
    "Preprocess the listening experiment. Trials where rt is more than twice the median rt of the whole "
    "session count as lapses; put them in a table named lapses (trial, rt). With those excluded, make "
    "block_summary: block, trials, and accuracy, the proportion where response equals tone, 3 decimals.",
)
def listening_lapses(public: Public, untidy: Untidy) -> Made:
    columns = ["block", "trial", "stimulus", "syllable", "speaker", "tone", "response", "rt"]
    trials = _survey(public, "Auto_Tone_sub205_over.csv", names=columns).round(3)
    lapsed = trials.rt > 2 * trials.rt.median()
    kept = trials[~lapsed]
    blocks = (kept.response == kept.tone).groupby(kept.block).agg(trials="size", accuracy="mean")
    return {"trials.csv": trials}, [
        Expected(trials.loc[lapsed, ["trial", "rt"]], "lapses"),
        Expected(blocks.reset_index(), "block_summary", decimals={"accuracy": 3}),
    ]


@task(
    "middling",
    "The AP extract writes a fresh row each time a payment's status is touched, so adding it up double "
    "counts. Take each payment_id as of its last modified_at and build me a table of what's still unpaid "
    "(status pending or on hold) per expense_area, with open_items and open_amount to the penny. Areas with "
    "nothing open needn't appear.",
)
def open_payments(public: Public, untidy: Untidy) -> Made:
    payments = _payments(public).drop(columns="posted_on").assign(status="pending")
    extract = untidy.resent(payments, "modified_at", {"status": ["paid", "paid", "on hold", "void"]})
    current = extract.sort_values("modified_at").drop_duplicates("payment_id", keep="last")
    unpaid = current[current.status.isin(["pending", "on hold"])]
    areas = unpaid.groupby("expense_area").amount.agg(open_items="size", open_amount="sum")
    return {"ap_extract.csv": extract}, [Expected(areas.reset_index(), decimals={"open_amount": 2})]


@task(
    "middling",
    "Whoever made this spreadsheet only typed the region on the first line of each section, so it needs "
    "filling down (line_no gives the order). A blank in bottles means none were opened. After that, roll it "
    "up to region, lines, bottles and avg_bottles per line (1 decimal), most bottles first.",
)
def cellar_by_region(public: Public, untidy: Untidy) -> Made:
    wines = numbered(_wines(public), "line_no", 1)
    wines["bottles"] = untidy.gaps(wines.bottles, 0.08).astype("Int64")
    regions = (
        wines.bottles.fillna(0)
        .groupby(wines.region)
        .agg(lines="size", bottles="sum", avg_bottles="mean")
        .sort_values("bottles", ascending=False)
    )
    sheet = wines.assign(region=wines.region.mask(wines.region == wines.region.shift()))
    return {"cellar.xlsx": sheet}, [
        Expected(regions.reset_index(), sorted_by=["bottles"], decimals={"avg_bottles": 1})
    ]


@task(
    "middling",
    "top 3 suppliers by total Value within each Expense Area (fewer if the area doesn't have 3). cols: "
    "expense_area, supplier, spend (2dp), spend_rank with 1 = biggest. take supplier names as they are",
)
def leading_suppliers(public: Public, untidy: Untidy) -> Made:
    raw = _survey(public, "10.January_2019.csv", thousands=",")
    spend = raw.groupby(["Expense Area", "Supplier"], as_index=False).Value.sum()
    spend.columns = ["expense_area", "supplier", "spend"]
    spend["spend_rank"] = spend.groupby("expense_area").spend.rank(ascending=False, method="min").astype(int)
    file = public.folder / "messy-csv/pollock-survey/10.January_2019.csv"
    return {"trust_spend_jan.csv": file}, [Expected(spend[spend.spend_rank <= 3], decimals={"spend": 2})]


_CHAMPIONS_SCHEMA = """\
version: 2

models:
  - name: dim_champions
    description: >
      Teams that have won the conference in the 1978 season or later, one row per team.
      Earlier seasons are out of scope for every column.
    columns:
      - name: team
        description: Team name without the dagger (†) that the source adds for a Super Bowl win.
        tests:
          - unique
          - not_null
      - name: conference_titles
        description: Number of seasons in which the team was champion.
      - name: super_bowls
        description: Number of those seasons marked with the dagger.
        tests:
          - not_null
      - name: latest_season
        description: Most recent season in which the team was champion.
"""


@task("middling", "dim_champions is documented in schema.yml but nobody ever built it. Could you?")
def champions_model(public: Public, untidy: Untidy) -> Made:
    seasons = _wikipedia(public, "204-645")[["Season", "Team", "Record", "Head Coach", "Runner Up"]]
    recent = seasons[seasons.Season >= 1978]
    model = (
        recent.assign(team=recent.Team.str.removesuffix("†"), won=recent.Team.str.endswith("†"))
        .groupby("team", as_index=False)
        .agg(
            conference_titles=("Season", "size"), super_bowls=("won", "sum"), latest_season=("Season", "max")
        )
    )
    return {"nfc_champions.csv": seasons, "schema.yml": _CHAMPIONS_SCHEMA}, [Expected(model, "dim_champions")]


@task(
    "middling",
    "For the insurance renewal we have to declare the handsets held in each district. Please prepare a table "
    "of the districts that have stock, showing district, units, stock_value (units at the phone's Price) and "
    "sprint_units, the number of those units on the Sprint carrier, or 0.",
)
def stock_by_district(public: Public, untidy: Untidy) -> Made:
    stock, phones, markets = public.spider("phone_market", "phone_market", "phone", "market")
    joined = stock.astype(int).merge(phones, on="Phone_ID").merge(markets, on="Market_ID")
    held = pd.DataFrame(
        {
            "district": joined.District,
            "units": joined.Num_of_stock,
            "stock_value": joined.Num_of_stock * joined.Price,
            "sprint_units": joined.Num_of_stock.where(joined.Carrier == "Sprint", 0),
        }
    )
    files = {"stock.csv": stock, "phones.csv": phones, "markets.csv": markets}
    return files, [Expected(held.groupby("district", as_index=False).sum())]


@task(
    "hard",
    "Coverage table for the expansion meeting. Every district should be on it, even where we have no "
    "presence yet (zeros for those).\n"
    "1. District_name\n"
    "2. stores - how many we have there\n"
    "3. floor_area - their combined Area_size, 2 decimals\n"
    "4. products - how many different products are carried by at least one of them",
)
def district_coverage(public: Public, untidy: Untidy) -> Made:
    districts, stores, sites, ranges = public.spider(
        "store_product", "district", "store", "store_district", "store_product"
    )
    totals = [
        sites.merge(stores, on="Store_ID")
        .groupby("District_ID")
        .Area_size.agg(stores="size", floor_area="sum"),
        sites.merge(ranges, on="Store_ID").groupby("District_ID").Product_ID.agg(products="nunique"),
    ]
    coverage = districts.set_index("District_ID")[["District_name"]].join(totals).fillna(0)
    files = {
        "districts.csv": districts,
        "stores.csv": stores,
        "store_district.csv": sites,
        "store_product.csv": ranges,
    }
    return files, [Expected(coverage.astype({"stores": int, "products": int}), decimals={"floor_area": 2})]


@task(
    "hard",
    "The payee on these invoices was keyed in from paper, so the same company turns up under several "
    "spellings. They're all really vendors from vendor_master.csv, give or take a typo or the caps lock. "
    "Reconcile them to the master and give me a row per vendor we were invoiced by: vendor_no, vendor_name "
    "(the master's version), invoices, and total_amount at 2 decimals.",
)
def misspelt_payees(public: Public, untidy: Untidy) -> Made:
    payments = _payments(public)
    # A slip in a name of three or four letters leaves too little to go by.
    payments = payments[payments.supplier.str.len() > 4]
    vendors = numbered(pd.DataFrame({"vendor_name": sorted(set(payments.supplier))}), "vendor_no", 700)
    billed = untidy.some(payments, 0.85).sort_index()
    totals = billed.groupby("supplier").amount.agg(invoices="size", total_amount="sum")
    invoices = pd.DataFrame(
        {
            "invoice_id": billed.payment_id,
            "invoice_date": billed.posted_on,
            "payee": untidy.case_and_spaces(untidy.misspelt(billed.supplier, 0.25)),
            "amount": billed.amount,
        }
    )
    return {"invoices.csv": invoices, "vendor_master.csv": vendors}, [
        Expected(vendors.join(totals, on="vendor_name", how="inner"), decimals={"total_amount": 2})
    ]


_NEWSROOM_SCHEMA = """\
version: 2

models:
  - name: fct_assignments
    description: Grain is one journalist working on one event.
    columns:
      - name: journalist_name
        tests: [not_null]
      - name: event_name
        tests: [not_null]
      - name: event_date
        description: When the event took place, cast to a date (YYYY-MM-DD).
      - name: work_type
        description: As in the source.

  - name: event_coverage
    description: Grain is one event. Includes events that nobody was assigned to.
    columns:
      - name: event_name
        tests: [unique, not_null]
      - name: journalists
        description: Count of journalists assigned, 0 if none.
        tests: [not_null]
      - name: team_experience
        description: Sum of their Years_working, 0 if none.
        tests: [not_null]
      - name: attendance_rank
        description: Rank across all events by Event_Attendance, best attended = 1.
"""


@task(
    "hard", "We're moving the newsroom reporting to dbt. Need both tables from schema.yml, off these exports."
)
def newsroom_models(public: Public, untidy: Untidy) -> Made:
    reports, journalists, events = public.spider("news_report", "news_report", "journalist", "event")
    reports = reports[reports.Event_ID != 3]  # So that one event has nobody.
    joined = reports.merge(journalists.rename(columns={"Name": "journalist"}), on="journalist_ID").merge(
        events, on="Event_ID"
    )
    assignments = pd.DataFrame(
        {
            "journalist_name": joined.journalist,
            "event_name": joined.Name,
            "event_date": pd.to_datetime(joined.Date, format="%d %B %Y"),
            "work_type": joined.Work_Type,
        }
    )
    teams = joined.groupby("Event_ID").Years_working.agg(journalists="size", team_experience="sum")
    coverage = (
        teams.reindex(events.Event_ID, fill_value=0)
        .reset_index(drop=True)
        .assign(
            event_name=events.Name, attendance_rank=events.Event_Attendance.rank(ascending=False).astype(int)
        )
    )
    files = {
        "assignments.csv": reports,
        "journalists.csv": journalists,
        "events.csv": events,
        "schema.yml": _NEWSROOM_SCHEMA,
    }
    return files, [Expected(assignments, "fct_assignments"), Expected(coverage, "event_coverage")]
