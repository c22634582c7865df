"""Twenty of the forty tasks to report on. Do not read further if you tune the system."""

import pandas as pd

from benchmarks.pipelines.public import Public, numbered, whole_numbers
from benchmarks.pipelines.scoring import Expected
from benchmarks.pipelines.shared_tables import (
    EVENT_TYPES,
    card_applicants,
    code_modules,
    game_plays,
    image_patches,
    metro_areas,
    report_counts,
)
from benchmarks.pipelines.tasks import Made, task
from benchmarks.pipelines.untidy import Untidy


@task(
    "easy",
    "This airport list came out of the old system padded with spaces, with the codes in mixed case and a "
    "few lines repeated. Strip the padding from every column, put AirportCode in capitals and give me each "
    "airport once, with the same columns.",
)
def tidy_airports(public: Public, untidy: Untidy) -> Made:
    (padded,) = public.spider("flight_2", "airports")
    typed = padded.assign(AirportCode=untidy.case_and_spaces(padded.AirportCode))
    tidy = padded.map(str.strip)
    return {"airports.csv": untidy.duplicated(typed, 0.1)}, [Expected(tidy, columns_named=False)]


@task(
    "middling",
    "Who is travelling in first or second class as things stand? Every amendment adds a line for the "
    "passenger, so go by their newest amended_at. Table with PassengerId, Pclass and fare_per_head, which "
    "is Fare split over the passenger plus their SibSp and Parch, to 2 decimals.",
)
def upper_class_bookings(public: Public, untidy: Untidy) -> Made:
    bookings = public.dabench("titanic_test.csv")[
        ["PassengerId", "Pclass", "SibSp", "Parch", "Fare", "Embarked"]
    ].dropna()
    lines = untidy.resent(bookings, "amended_at", {"Pclass": [1, 2, 3], "Fare": [13.0, 26.5, 52.0]})
    newest = lines.sort_values("amended_at").drop_duplicates("PassengerId", keep="last")
    upper = newest[newest.Pclass <= 2]
    fares = upper[["PassengerId", "Pclass"]].assign(
        fare_per_head=upper.Fare / (1 + upper.SibSp + upper.Parch)
    )
    return {"bookings.csv": lines}, [Expected(fares, decimals={"fare_per_head": 2})]


@task(
    "middling",
    "Box score by period please, from the play-by-play. Count the events of each kind into columns: period, "
    "made (event_type 'shot made'), missed ('shot missed'), rebounds, turnovers. Last column fg_pct = 100 * "
    "made / (made + missed), one decimal. The other event types don't matter.",
)
def box_score(public: Public, untidy: Untidy) -> Made:
    plays = game_plays(public)
    plays["event_type"] = plays.pop("event_code").map(EVENT_TYPES).fillna("other")
    columns = {"shot made": "made", "shot missed": "missed", "rebound": "rebounds", "turnover": "turnovers"}
    box = pd.crosstab(plays.period, plays.event_type)[list(columns)].rename(columns=columns)
    box["fg_pct"] = 100 * box.made / (box.made + box.missed)
    return {"play_by_play.csv": plays}, [Expected(box.reset_index(), decimals={"fg_pct": 1})]


@task(
    "easy",
    "Could you pull every area with 400 or more identity theft reports per 100K people out of this "
    "download? Columns area (its full name as written), rate and reports, the numbers without commas, "
    "going from the fewest reports to the most.",
)
def theft_hot_spots(public: Public, untidy: Untidy) -> Made:
    file, raw = public.ftc("Metropolitan_Areas_Identity_Theft_Reports")
    areas = pd.DataFrame(
        {
            "area": raw["Metropolitan Area"],
            "rate": whole_numbers(raw["Reports per 100K Population"]),
            "reports": whole_numbers(raw["# of Reports"]),
        }
    )
    hot = areas[areas.rate >= 400].sort_values("reports")
    return {"metro_identity_theft.csv": file}, [Expected(hot, sorted_by=["reports"])]


@task(
    "hard",
    "HR wants a workload sheet covering the whole staff: Ssn, Lname, projects (how many they are assigned "
    "to), weekly_hours (the sum of their Hours) and dependents (how many they have). No empty cells, put 0 "
    "where there is nothing to count or add up.",
)
def staff_workload(public: Public, untidy: Untidy) -> Made:
    employees, assignments, dependents = public.spider("company_1", "employee", "works_on", "dependent")
    employees = employees.astype({"Super_ssn": "Int64"})
    totals = [
        assignments.groupby("Essn").agg(projects=("Pno", "size"), weekly_hours=("Hours", "sum")),
        dependents.groupby("Essn").agg(dependents=("Dependent_name", "size")),
    ]
    sheet = employees.set_index("Ssn")[["Lname"]].join(totals).fillna(0).reset_index(names="Ssn")
    files = {"employees.csv": employees, "works_on.csv": assignments, "dependents.csv": dependents}
    return files, [Expected(sheet.astype({"projects": int, "dependents": int}))]


@task(
    "middling",
    "Quarterly view of the asteroid's distance, earliest quarter on top: quarter (written like 1999-Q1), "
    "observations, nearest_km and farthest_km. Three people kept this log and each wrote observed_on their "
    "own way (dotted dates are day.month.year), and the distances have the unit typed in.",
)
def quarterly_distances(public: Public, untidy: Untidy) -> Made:
    raw = public.dabench("DES=+2006261.csv")
    days = pd.to_datetime(raw["Calendar Date (TDB)"].str.split().str[1], format="%Y-%b-%d")
    distances = ((raw.X**2 + raw.Y**2 + raw.Z**2) ** 0.5).round().astype(int)
    log = pd.DataFrame(
        {
            "observed_on": untidy.mixed_dates(days, "%Y-%m-%d", "%d.%m.%Y", "%B %d, %Y"),
            "julian_day": raw.JDTDB.round(2),
            "distance": distances.map("{:,} km".format),
        }
    )
    quarters = distances.groupby(days.dt.to_period("Q").dt.strftime("%Y-Q%q").rename("quarter")).agg(
        observations="size", nearest_km="min", farthest_km="max"
    )
    return {"asteroid_log.csv": log}, [Expected(quarters.reset_index(), sorted_by=["quarter"])]


@task(
    "easy",
    "How does the share of buggy code vary with module size? Call a module small if loc is below 10, medium "
    "from 10 to 49 and large from 50 up, and make a table with size_class, modules and defect_rate (the "
    "fraction with defects true, 3 decimals).",
)
def defects_by_size(public: Public, untidy: Untidy) -> Made:
    modules = code_modules(public)
    sizes = pd.cut(modules["loc"], [0, 9, 49, float("inf")], labels=["small", "medium", "large"]).astype(str)
    rates = modules.groupby(sizes.rename("size_class")).defects.agg(modules="size", defect_rate="mean")
    return {"modules.csv": modules}, [Expected(rates.reset_index(), decimals={"defect_rate": 3})]


@task(
    "middling",
    "The scoring model can't take nulls. A missing age should become the median age of the applicants with "
    "the same occupation, and a missing account_type should become 'unknown'. It also needs net_position, "
    "i.e. income less debt. Hand back applicant_id, age, account_type and net_position, nothing rounded.",
)
def filled_applicants(public: Public, untidy: Untidy) -> Made:
    applicants = card_applicants(public).dropna(subset="occupation")
    applicants["age"] = untidy.gaps(applicants.age, 0.1)
    applicants["account_type"] = untidy.gaps(applicants.account_type, 0.04)
    filled = applicants[["applicant_id"]].assign(
        age=applicants.age.fillna(applicants.groupby("occupation").age.transform("median")),
        account_type=applicants.account_type.fillna("unknown"),
        net_position=applicants.income - applicants.debt,
    )
    return {"applicants.csv": applicants}, [Expected(filled)]


_LANGUAGE_SCHEMA = """\
version: 2
models:
  - name: widespread_languages
    description: One row for each language that is listed for at least 6 countries.
    columns:
      - name: language
        description: The language's name, in lower case.
        tests: [unique, not_null]
      - name: countries
        description: The number of countries for which it is listed.
      - name: official_in
        description: The number of those in which it is official (IsOfficial is T).
        tests: [not_null]
      - name: avg_percentage
        description: The plain mean of Percentage over all of its countries, rounded to 2 decimals.
"""


@task("middling", "Our dbt spec is attached (schema.yml). Produce that table from the language data.")
def language_model(public: Public, untidy: Untidy) -> Made:
    (spoken,) = public.spider("world_1", "countrylanguage")
    model = (
        spoken.assign(language=spoken.Language.str.lower(), official=spoken.IsOfficial == "T")
        .groupby("language", as_index=False)
        .agg(
            countries=("CountryCode", "size"),
            official_in=("official", "sum"),
            avg_percentage=("Percentage", "mean"),
        )
    )
    files = {"country_languages.csv": spoken, "schema.yml": _LANGUAGE_SCHEMA}
    return files, [
        Expected(model[model.countries >= 6], "widespread_languages", decimals={"avg_percentage": 2})
    ]


@task(
    "easy",
    "restock run: i want a table of the shops that don't hold 100+ units of any single device (shops with "
    "no stock at all included). Shop_ID, Shop_Name, Open_Year, newest shop first",
)
def shops_to_restock(public: Public, untidy: Untidy) -> Made:
    shops, stock, devices = public.spider("device", "shop", "stock", "device")
    stocked = stock[stock.Quantity >= 100].Shop_ID
    low = shops.loc[~shops.Shop_ID.isin(stocked), ["Shop_ID", "Shop_Name", "Open_Year"]]
    files = {"shops.csv": shops, "stock.csv": stock, "devices.csv": devices}
    return files, [Expected(low.sort_values("Open_Year", ascending=False), sorted_by=["Open_Year"])]


@task(
    "middling",
    "For the annual review I need each year's five most reported subcategories. Show year, subcategory, "
    "place (1 to 5) and behind_leader, meaning how many fewer reports it had than that year's number one.",
)
def leading_subcategories(public: Public, untidy: Untidy) -> Made:
    counts = report_counts(public, "Detailed_Report_Categories_over_Three_Years").astype({"year": int})
    counts["subcategory"] = counts.subcategory.str.strip(" *†‡§")
    reports = counts.groupby("year").reports
    placed = counts[["year", "subcategory"]].assign(
        place=reports.rank(ascending=False, method="min").astype(int),
        behind_leader=reports.transform("max") - counts.reports,
    )
    return {"complaints.csv": untidy.shuffled(counts)}, [Expected(placed[placed.place <= 5])]


@task(
    "hard",
    "Staff key in the department on a ticket as free text, so there are slips of the keyboard all over "
    "tickets.csv. Each one is meant to be a Department Name from departments.csv; work out which. Then, "
    "for each department that has tickets: department (spelt as in the list), tickets and total_minutes.",
)
def misspelt_departments(public: Public, untidy: Untidy) -> Made:
    departments = public.dabench("city_departments_in_current_budget.csv").iloc[:, :4]
    minutes = untidy.some(code_modules(public), 0.35)["loc"].rename("minutes")
    tickets = numbered(minutes.to_frame(), "ticket_id", 9001)
    # A slip in a name of three or four letters leaves too little to go by.
    usable = departments["Department Name"][lambda names: names.str.len() > 4]
    names = untidy.shuffled(pd.concat([usable] * 30).to_frame("department")).department.head(len(tickets))
    totals = tickets.groupby(names).minutes.agg(tickets="size", total_minutes="sum")
    typed = tickets.assign(department=untidy.case_and_spaces(untidy.misspelt(names, 0.25)))
    return {"tickets.csv": typed, "departments.csv": departments}, [Expected(totals.reset_index())]


@task(
    "easy",
    "Tableau wants this workbook tall, not wide. Turn the FY columns into rows with category, fiscal_year "
    "(2022, not FY2022) and complaints. An empty cell shouldn't produce a row.",
)
def complaints_long(public: Public, untidy: Untidy) -> Made:
    counts = report_counts(public, "Report_Categories_over_Three_Years")
    long = pd.DataFrame(
        {
            "category": counts.category,
            "fiscal_year": counts.year.astype(int),
            "complaints": untidy.gaps(counts.reports, 0.08).astype("Int64"),
        }
    )
    wide = long.pivot(index="category", columns="fiscal_year", values="complaints").add_prefix("FY")
    return {"complaints_by_year.xlsx": wide.reset_index()}, [Expected(long.dropna())]


@task(
    "middling",
    "We swapped weather loggers partway through and both ran side by side for a few hours, recording the "
    "same readings. Merge their files into a single series with no reading twice: taken_at (ISO date and "
    "time), temp_c, humidity, plus high_so_far, the highest humidity up to and including that reading.",
)
def merged_loggers(public: Public, untidy: Untidy) -> Made:
    raw = public.dabench("ravenna_250715.csv")
    series = pd.DataFrame(
        {"taken_at": pd.to_datetime(raw.day), "temp_c": raw.temp.round(2), "humidity": raw.humidity}
    )
    first = pd.DataFrame(
        {
            "Time": series.taken_at.dt.strftime("%d/%m/%Y %H:%M:%S"),
            "Temperature (C)": series.temp_c,
            "Humidity (%)": series.humidity,
            "Pressure (hPa)": raw.pressure,
        }
    ).iloc[:15]
    second = series.iloc[11:][::-1].set_axis(["ts", "temp", "rel_humidity"], axis=1)
    files = {"logger_a.csv": first, "logger_b.csv": second[["ts", "rel_humidity", "temp"]]}
    return files, [Expected(series.assign(high_so_far=series.humidity.cummax()))]


@task(
    "middling",
    "What do we spend with each supplier? Based on total_value_purchased, make a table of supplier_name, "
    "spend, hardware_spend (just the products of type Hardware; zero if none) and spend_share, the "
    "supplier's part of our entire spend in percent. Round all three to 2 decimals.",
)
def supplier_spend(public: Public, untidy: Untidy) -> Made:
    purchases, suppliers, products, stores = public.spider(
        "department_store", "Product_Suppliers", "Suppliers", "Products", "Department_Store_Chain"
    )
    joined = purchases.merge(suppliers, on="supplier_id").merge(products, on="product_id")
    joined["hardware"] = joined.total_value_purchased.where(joined.product_type_code == "Hardware", 0)
    spend = joined.groupby("supplier_name", as_index=False).agg(
        spend=("total_value_purchased", "sum"), hardware_spend=("hardware", "sum")
    )
    spend["spend_share"] = 100 * spend.spend / spend.spend.sum()
    files = {
        "purchases.csv": purchases,
        "suppliers.csv": suppliers,
        "products.csv": products,
        "store_chains.csv": stores,
    }
    return files, [Expected(spend, decimals={"spend": 2, "hardware_spend": 2, "spend_share": 2})]


@task(
    "easy",
    "Take the image patches that have some colour in them (saturation above 0) and an edge_strength under "
    "10. Per surface and image_half, tabulate how many there are and their mean intensity. I'm not "
    "interested in any pairing with under 100 patches.",
)
def patch_intensities(public: Public, untidy: Untidy) -> Made:
    patches = image_patches(public)
    kept = patches[(patches.saturation > 0) & (patches.edge_strength < 10)]
    groups = kept.groupby(["surface", "image_half"], as_index=False).agg(
        patches=("patch_id", "size"), mean_intensity=("intensity", "mean")
    )
    return {"patches.csv": patches}, [Expected(groups[groups.patches >= 100], columns_named=False)]


@task(
    "middling",
    "home_score is only filled in on plays where somebody scored. I need it on every play, so repeat the "
    "previous score until it changes, and next to it put home_points, how much it went up since the play "
    "before (0 on the opening play). Just play_no, home_score and home_points, in play order.",
)
def running_score(public: Public, untidy: Untidy) -> Made:
    scores = public.dabench("0020200722.csv").SCORE.str.split(" - ").str[1].astype("Int64")
    plays = game_plays(public).assign(home_score=scores.mask(scores.index == 0, 0))
    score = plays.home_score.ffill()
    running = plays[["play_no"]].assign(home_score=score, home_points=score.diff().fillna(0))
    return {"plays.csv": untidy.shuffled(plays)}, [Expected(running, sorted_by=["play_no"])]


_GALLERY_SCHEMA = """\
version: 2
models:
  - name: exhibition_takings
    description: One row for each exhibition, whether or not any attendance was recorded.
    columns:
      - name: exhibition_id
        description: The exhibition's id.
        tests: [unique, not_null]
      - name: artist_name
        description: The name of the exhibiting artist.
        tests: [not_null]
      - name: visitors
        description: The attendance summed over the exhibition's recorded days, or 0 if there are none.
        tests: [not_null]
      - name: takings
        description: The visitors times the ticket price, rounded to 2 decimals.
  - name: artist_league
    description: One row for each artist who has had an exhibition.
    columns:
      - name: artist_name
        description: The artist's name.
        tests: [unique, not_null]
      - name: exhibitions
        description: The number of the artist's exhibitions.
      - name: takings
        description: The total takings of those exhibitions, rounded to 2 decimals.
      - name: league_position
        description: The artist's position by takings, counting from 1 for the highest.
"""


@task("hard", "The gallery's two reporting tables are specified in schema.yml. Can you create them?")
def gallery_models(public: Public, untidy: Untidy) -> Made:
    artists, exhibitions, days = public.spider("theme_gallery", "artist", "exhibition", "exhibition_record")
    visitors = exhibitions.Exhibition_ID.map(days.groupby("Exhibition_ID").Attendance.sum()).fillna(0)
    takings = pd.DataFrame(
        {
            "exhibition_id": exhibitions.Exhibition_ID,
            "artist_name": exhibitions.Artist_ID.map(artists.set_index("Artist_ID").Name),
            "visitors": visitors.astype(int),
            "takings": visitors * exhibitions.Ticket_Price,
        }
    )
    league = takings.groupby("artist_name", as_index=False).agg(
        exhibitions=("exhibition_id", "size"), takings=("takings", "sum")
    )
    league["league_position"] = league.takings.rank(ascending=False).astype(int)
    files = {
        "artists.csv": artists,
        "exhibitions.csv": exhibitions,
        "attendance.csv": days,
        "schema.yml": _GALLERY_SCHEMA,
    }
    return files, [
        Expected(takings, "exhibition_takings", decimals={"takings": 2}),
        Expected(league, "artist_league", decimals={"takings": 2}),
    ]


@task(
    "easy",
    "Roster for the programme: Player, Position and school, which is the School name from schools.json. A "
    "few School_IDs aren't in that file. Those players still have to appear, with 'Not on file' for the "
    "school.",
)
def roster_with_schools(public: Public, untidy: Untidy) -> Made:
    players, schools = public.spider("school_player", "player", "school")
    players["School_ID"] = untidy.orphans(players.School_ID, 0.2, [7, 9, 12])
    names = players.School_ID.map(schools.set_index("School_ID").School).fillna("Not on file")
    roster = players[["Player", "Position"]].assign(school=names)
    return {"players.csv": players, "schools.json": schools}, [Expected(roster)]


@task(
    "middling",
    "Some metros skew the picture. Compute a z-score of per_100k over all the areas and set aside any "
    "beyond 2.5 in either direction into extreme_metros, with metro, state and per_100k. What's left goes "
    "into state_rates, summarised as state, metros (a count) and mean_per_100k to one decimal.",
)
def metro_outliers(public: Public, untidy: Untidy) -> Made:
    areas = metro_areas(public)
    extreme = ((areas.per_100k - areas.per_100k.mean()) / areas.per_100k.std()).abs() > 2.5
    rates = areas[~extreme].groupby("state").per_100k.agg(metros="size", mean_per_100k="mean")
    return {"metro_fraud.csv": untidy.shuffled(areas)}, [
        Expected(areas.loc[extreme, ["metro", "state", "per_100k"]], "extreme_metros"),
        Expected(rates.reset_index(), "state_rates", decimals={"mean_per_100k": 1}),
    ]
