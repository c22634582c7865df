"""Twenty more tasks to tune on, with goals in varied wording. They were once held out."""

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
    "Table of applicant counts and average debt, split by occupation and outcome. Leave out anyone whose "
    "occupation is blank or who is under 18 (a blank age is fine), and suppress the groups that end up "
    "smaller than 15.",
)
def debt_by_occupation(public: Public, untidy: Untidy) -> Made:
    applicants = card_applicants(public)
    kept = applicants[applicants.occupation.notna() & ~(applicants.age < 18)]
    groups = kept.groupby(["occupation", "outcome"], as_index=False).agg(
        applicants=("debt", "size"), average_debt=("debt", "mean")
    )
    return {"applicants.csv": applicants}, [Expected(groups[groups.applicants >= 15], columns_named=False)]


@task(
    "middling",
    "Finance needs residential energy use per calendar month, January first, as month (2016-01 style), "
    "total_kwh and peak_day_kwh, the highest single day. The sheet was filled in by hand: the kWh figures "
    "have thousands separators and a unit, and the day column jumps between formats (03/04/2016 is March 4).",
)
def monthly_energy(public: Public, untidy: Untidy) -> Made:
    days = _daily_kwh(public)
    typed = pd.DataFrame(
        {
            "day": untidy.mixed_dates(days.day, "%Y-%m-%d", "%m/%d/%Y", "%d-%b-%Y"),
            "residential": days.residential.map("{:,} kWh".format),
            "industry": days.industry.map("{:,} kWh".format),
        }
    )
    months = days.groupby(days.day.dt.strftime("%Y-%m").rename("month")).residential.agg(
        total_kwh="sum", peak_day_kwh="max"
    )
    return {"daily_energy.csv": typed}, [Expected(months.reset_index(), sorted_by=["month"])]


def _hourly_load(public: Public) -> pd.DataFrame:
    """The source numbers its hours, so the times are ours."""
    raw = public.dabench("veracruz 2016.csv").round(2)
    return pd.DataFrame(
        {
            "hour_start": pd.date_range("2016-01-01", periods=len(raw), freq="h"),
            "residential": raw.Residential,
            "industry": raw.LarInd,
            "farming": raw.Agri,
        }
    )


def _daily_kwh(public: Public) -> pd.DataFrame:
    days = _hourly_load(public).set_index("hour_start").resample("D").sum()
    return days.round().astype(int).reset_index(names="day")


@task(
    "middling",
    "Each state's two worst metro areas by per_100k (just the one if it has only one), as a table of state, "
    "metro, state_rank (1 is the highest rate) and vs_state_avg: its per_100k divided by the simple average "
    "of per_100k over all that state's metros, 2 dp. On equal rates, the one with more reports ranks first.",
)
def worst_metros(public: Public, untidy: Untidy) -> Made:
    areas = metro_areas(public).sort_values(["per_100k", "reports"], ascending=False)
    rates = areas.groupby("state").per_100k
    ranked = areas[["state", "metro"]].assign(
        state_rank=rates.cumcount() + 1,
        vs_state_avg=areas.per_100k / rates.transform("mean"),
    )
    worst = ranked[ranked.state_rank <= 2]
    return {"metro_rates.csv": untidy.shuffled(areas)}, [Expected(worst, decimals={"vs_state_avg": 2})]


@task(
    "easy",
    "Decode the game log using event_codes.json. I want every play, as play_no, period, clock and event (the "
    "label for its code). The code list is incomplete, so write 'other' when a code isn't in it.",
)
def decoded_plays(public: Public, untidy: Untidy) -> Made:
    plays = game_plays(public)
    minutes_and_seconds = plays.clock.str.split(":", expand=True).astype(int)
    plays["clock"] = 60 * minutes_and_seconds[0] + minutes_and_seconds[1]
    codes = pd.DataFrame(EVENT_TYPES.items(), columns=["code", "label"])
    events = plays.event_code.map(EVENT_TYPES).fillna("other")
    decoded = plays.drop(columns="event_code").assign(event=events)
    return {"game_log.csv": plays, "event_codes.json": codes}, [Expected(decoded)]


@task(
    "hard",
    "We can't total the complaints because the category labels in state_complaints.csv got mangled (dropped "
    "and swapped letters, random case). Snap each label to the most similar one in categories.csv and build "
    "category, states (how many distinct states have it) and reports (the sum). Skip categories that never "
    "occur.",
)
def misspelt_categories(public: Public, untidy: Untidy) -> Made:
    counts = report_counts(public, "State_Top_Ten_Report_Categories")
    official = report_counts(public, "Report_Categories")[["category"]].sort_values("category")
    totals = counts.groupby("category", as_index=False).agg(
        states=("state", "nunique"), reports=("reports", "sum")
    )
    typed = counts.assign(category=untidy.case_and_spaces(untidy.misspelt(counts.category, 0.25)))
    files = {"state_complaints.csv": typed, "categories.csv": numbered(official, "category_id", 1)}
    return files, [Expected(totals)]


@task(
    "middling",
    "Patches get relabelled, and labels.csv keeps the whole history. The label with the last labelled_at is "
    "the one we trust. Export the training set: patch_id, surface and blue_minus_red (blue - red, 2 "
    "decimals), one line per patch, without the patches whose trusted surface is 'unclear'.",
)
def trusted_labels(public: Public, untidy: Untidy) -> Made:
    patches = image_patches(public).head(900)[["patch_id", "surface", "intensity", "red", "blue"]]
    history = untidy.resent(patches, "labelled_at", {"surface": ["unclear", "cement", "foliage", "window"]})
    last = history.sort_values("labelled_at").drop_duplicates("patch_id", keep="last")
    clear = last[last.surface != "unclear"]
    training = clear[["patch_id", "surface"]].assign(blue_minus_red=clear.blue - clear.red)
    return {"labels.csv": history}, [Expected(training, decimals={"blue_minus_red": 2})]


@task(
    "easy",
    "The manifest was pasted together from several lists, so certain passengers show up more than once. "
    "De-dupe it. While you're there, Sex should be all lower case and Embarked a capital letter, neither "
    "with spaces around it. Don't drop any columns.",
)
def tidy_manifest(public: Public, untidy: Untidy) -> Made:
    manifest = public.dabench("titanic_test.csv").drop(columns=["Name", "Ticket", "Cabin"])
    typed = manifest.assign(
        Sex=untidy.case_and_spaces(manifest.Sex), Embarked=untidy.case_and_spaces(manifest.Embarked)
    )
    return {"manifest.csv": untidy.duplicated(typed, 0.07)}, [Expected(manifest, columns_named=False)]


@task(
    "middling",
    "Put three complaint categories side by side for each state: state, identity_theft, imposter_scams, "
    "debt_collection, holding the reports, and combined for the three added together. If a state has no row "
    "for a category, that's a 0.",
)
def categories_by_state(public: Public, untidy: Untidy) -> Made:
    counts = report_counts(public, "State_Top_Ten_Report_Categories")
    wide = counts.pivot_table("reports", "state", "category", aggfunc="sum", fill_value=0)
    wide = wide[["Identity Theft", "Imposter Scams", "Debt Collection"]].rename(
        columns=lambda name: name.lower().replace(" ", "_")
    )
    return {"top_categories.csv": counts}, [Expected(wide.assign(combined=wide.sum(axis=1)).reset_index())]


@task(
    "middling",
    "Split the code metrics in two. oversized should list module_id and loc for the modules whose loc is "
    "strictly above Q3 + 3 x IQR (no lower limit). by_comments should cover all the rest, grouped on "
    "comment_lines, with modules (the number of them) and mean_complexity at 2 decimals.",
)
def oversized_modules(public: Public, untidy: Untidy) -> Made:
    modules = code_modules(public)
    low, high = modules["loc"].quantile([0.25, 0.75])
    oversized = modules["loc"] > high + 3 * (high - low)
    rest = modules[~oversized].groupby("comment_lines").complexity.agg(modules="size", mean_complexity="mean")
    return {"code_metrics.csv": modules}, [
        Expected(modules.loc[oversized, ["module_id", "loc"]], "oversized"),
        Expected(rest.reset_index(), "by_comments", decimals={"mean_complexity": 2}),
    ]


@task(
    "easy",
    "This report has a title and footnotes around the actual data. Extract category, reports and share_pct "
    "as numeric data (20.91% becomes 20.91) for the categories whose share is under 2%, ordered by reports "
    "descending.",
)
def minor_categories(public: Public, untidy: Untidy) -> Made:
    file, raw = public.ftc("Report_Categories")
    categories = pd.DataFrame(
        {
            "category": raw["Category"],
            "reports": whole_numbers(raw[" # of Reports "]),
            "share_pct": raw["Percentage"].str.removesuffix("%").astype(float),
        }
    )
    minor = categories[categories.share_pct < 2].sort_values("reports", ascending=False)
    return {"report_categories.csv": file}, [Expected(minor, sorted_by=["reports"])]


@task(
    "middling",
    "Nobody read the meter on some days. For those, assume it still showed the previous reading. From that "
    "derive used_kwh, today's reading less yesterday's, which the very first day won't have, so leave it "
    "empty there. The result should be day, reading, used_kwh, chronologically.",
)
def meter_usage(public: Public, untidy: Untidy) -> Made:
    days = _daily_kwh(public)
    readings = days[["day"]].assign(
        meter="FARM-07", reading=untidy.gaps(48_200 + days.farming.cumsum(), 0.12).astype("Int64")
    )
    reading = readings.reading.ffill()
    usage = days[["day"]].assign(reading=reading, used_kwh=reading.diff())
    return {"meter_readings.csv": untidy.shuffled(readings)}, [Expected(usage, sorted_by=["day"])]


_ROTA_SCHEMA = """\
version: 2
models:
  - name: postings
    description: One row for each assignment of a member of staff to a department.
    columns:
      - name: staff_name
        description: The name of the member of staff.
        tests: [not_null]
      - name: department_name
        description: The name of the department.
        tests: [not_null]
      - name: started_on
        description: The ISO date on which the assignment began, without the time of day.
      - name: days_posted
        description: The assignment's end date minus its start date, in days. Times of day are ignored.
  - name: department_tenure
    description: One row for each department.
    columns:
      - name: department_name
        description: The name of the department.
        tests: [unique, not_null]
      - name: people
        description: The number of different people who have been assigned to it.
      - name: total_days
        description: The sum of days_posted over its postings.
      - name: tenure_rank
        description: 1 for the department with the most total_days, 2 for the next, and so on.
"""


@task("hard", "implement everything in schema.yml, the three csvs are the sources")
def rota_models(public: Public, untidy: Untidy) -> Made:
    assignments, staff, departments = public.spider(
        "department_store", "Staff_Department_Assignments", "Staff", "Departments"
    )
    joined = assignments.merge(staff, on="staff_id").merge(departments, on="department_id")
    start = pd.to_datetime(joined.date_assigned_from).dt.normalize()
    end = pd.to_datetime(joined.date_assigned_to).dt.normalize()
    postings = joined[["staff_name", "department_name"]].assign(
        started_on=start, days_posted=(end - start).dt.days
    )
    tenure = postings.groupby("department_name", as_index=False).agg(
        people=("staff_name", "nunique"), total_days=("days_posted", "sum")
    )
    tenure["tenure_rank"] = tenure.total_days.rank(ascending=False).astype(int)
    files = {
        "assignments.csv": assignments,
        "staff.csv": staff,
        "departments.csv": departments,
        "schema.yml": _ROTA_SCHEMA,
    }
    return files, [Expected(postings, "postings"), Expected(tenure, "department_tenure")]


@task(
    "easy",
    "Leasing would like a list of the buildings that no company moves into in 2025 or earlier. They need "
    "name, City and Stories, with the most stories at the top.",
)
def empty_buildings(public: Public, untidy: Untidy) -> Made:
    buildings, moves, companies = public.spider(
        "company_office", "buildings", "Office_locations", "Companies"
    )
    taken = moves[moves.move_in_year <= 2025].building_id
    empty = buildings.loc[~buildings.id.isin(taken), ["name", "City", "Stories"]]
    files = {"buildings.csv": buildings, "office_locations.csv": moves, "companies.csv": companies}
    return files, [Expected(empty.sort_values("Stories", ascending=False), sorted_by=["Stories"])]


@task(
    "middling",
    "Patch the gaps in the load data. An empty residential value gets the mean of the residential values we "
    "do have for that same hour_of_day; empty farming just means zero. Then total_load is residential + "
    "industry + farming. Deliver reading_id, residential, farming and total_load, all loads to 2 decimals.",
)
def filled_load(public: Public, untidy: Untidy) -> Made:
    load = numbered(_hourly_load(public).head(35 * 24), "reading_id", 1)
    load.insert(2, "hour_of_day", load.hour_start.dt.hour)
    load["residential"] = untidy.gaps(load.residential, 0.12)
    load["farming"] = untidy.gaps(load.farming, 0.05)
    filled = load[["reading_id"]].assign(
        residential=load.residential.fillna(load.groupby("hour_of_day").residential.transform("mean")),
        farming=load.farming.fillna(0),
    )
    filled["total_load"] = filled.residential + load.industry + filled.farming
    return {"load.csv": load}, [Expected(filled, decimals={"residential": 2, "farming": 2, "total_load": 2})]


@task(
    "middling",
    "Who gets the most stage time? Each line of line_ups.csv is one appearance. Give me a row per singer "
    "who has appeared: singer (the name), appearances, appearances_2015 (at concerts in that year, 0 if "
    "none) and pct, their appearances out of everyone's, as a percentage to 1 decimal.",
)
def appearances_by_singer(public: Public, untidy: Untidy) -> Made:
    slots, singers, concerts, stadiums = public.spider(
        "concert_singer", "singer_in_concert", "singer", "concert", "stadium"
    )
    joined = slots.astype(int).merge(singers, on="Singer_ID").merge(concerts, on="concert_ID")
    counts = (
        (joined.Year == "2015")
        .groupby(joined.Name.rename("singer"))
        .agg(appearances="size", appearances_2015="sum")
    )
    counts["pct"] = 100 * counts.appearances / counts.appearances.sum()
    files = {"line_ups.csv": slots, "singers.csv": singers, "concerts.csv": concerts, "venues.csv": stadiums}
    return files, [Expected(counts.reset_index(), decimals={"pct": 1})]


@task(
    "easy",
    "Melt the age columns of this spreadsheet so I can chart it. I'm after theft_type, age_from (the number "
    "in the heading, so from_20 gives 20) and reports; cells with nothing in them can go.",
)
def thefts_long(public: Public, untidy: Untidy) -> Made:
    _, raw = public.ftc("Identity_Theft_Types_by_Age")
    counts = raw.set_index("Theft Type").apply(whole_numbers).set_axis([0, *range(20, 90, 10)], axis=1)
    wide = counts.apply(untidy.gaps, share=0.1).astype("Int64").rename_axis("theft_type")
    long = wide.reset_index().melt("theft_type", var_name="age_from", value_name="reports").dropna()
    files = {"theft_by_age.xlsx": wide.add_prefix("from_").reset_index()}
    return files, [Expected(long.astype({"age_from": int}))]


_LOAD_SCHEMA = """\
version: 2
models:
  - name: evening_load
    description: One row for each month and evening hour, that is, the hours that start at 18:00 to 21:00.
    columns:
      - name: month
        description: The month as a number, 1 for January.
        tests: [not_null]
      - name: hour
        description: The hour of the day at which the reading starts.
        tests:
          - not_null
          - accepted_values: {values: [18, 19, 20, 21], quote: false}
      - name: avg_residential
        description: The mean residential load, rounded to 1 decimal.
      - name: peak_industry
        description: The highest industry load.
      - name: heavy_readings
        description: How many of the readings have a residential load above 250.
        tests: [not_null]
"""


@task("middling", "I've written up the table I need in schema.yml; grid_load.csv has the raw data.")
def evening_model(public: Public, untidy: Untidy) -> Made:
    load = _hourly_load(public)
    load = load[load.hour_start < "2016-07-01"]
    hours = load.assign(
        month=load.hour_start.dt.month, hour=load.hour_start.dt.hour, heavy=load.residential > 250
    )
    model = (
        hours[hours.hour.between(18, 21)]
        .groupby(["month", "hour"], as_index=False)
        .agg(
            avg_residential=("residential", "mean"),
            peak_industry=("industry", "max"),
            heavy_readings=("heavy", "sum"),
        )
    )
    files = {"grid_load.csv": load, "schema.yml": _LOAD_SCHEMA}
    return files, [Expected(model, "evening_load", decimals={"avg_residential": 1})]


@task(
    "hard",
    "We're auditing which templates earn their keep. List all of them, unused ones too, with Template_ID, "
    "Template_Type_Code, documents (the number of documents based on the template) and paragraphs (the "
    "number of paragraphs across those documents). None counts as 0.",
)
def template_usage(public: Public, untidy: Untidy) -> Made:
    templates, documents, paragraphs = public.spider(
        "cre_Doc_Template_Mgt", "Templates", "Documents", "Paragraphs"
    )
    lengths = documents.Document_ID.map(paragraphs.Document_ID.value_counts())
    counts = lengths.groupby(documents.Template_ID).agg(documents="size", paragraphs="sum")
    usage = templates[["Template_ID", "Template_Type_Code"]].join(counts, on="Template_ID").fillna(0)
    files = {
        "templates.csv": templates.drop(columns="Template_Details"),
        "documents.csv": documents.drop(columns="Other_Details"),
        "paragraphs.csv": paragraphs.drop(columns="Other_Details"),
    }
    return files, [Expected(usage.astype({"documents": int, "paragraphs": int}))]


@task(
    "easy",
    "Tier the applicants by years_employed. Less than 1 is 'new', 1 up to but not including 5 is 'settled', "
    "anything longer is 'veteran'. One line per tier: tier, applicants, median_debt.",
)
def debt_by_tenure(public: Public, untidy: Untidy) -> Made:
    applicants = card_applicants(public)
    tiers = pd.cut(
        applicants.years_employed, [0, 1, 5, float("inf")], right=False, labels=["new", "settled", "veteran"]
    ).astype(str)
    summary = applicants.groupby(tiers.rename("tier")).debt.agg(applicants="size", median_debt="median")
    return {"card_applications.csv": applicants}, [Expected(summary.reset_index())]


@task(
    "middling",
    "I have the yearly totals in an archive file and a current file, laid out differently, and a few years "
    "appear in both with the same figures. Make one history out of them, a single row a year: year, fraud, "
    "identity_theft, and fraud_to_date (all fraud reports from the first year through that one).",
)
def joined_history(public: Public, untidy: Untidy) -> Made:
    raw = public.ftc("Number_of_Reports_by_Type")[1].rename(columns=str.strip)
    years = raw[["Year", "Fraud", "Identity Theft"]].apply(whole_numbers)
    years.columns = ["year", "fraud", "identity_theft"]
    current = years.iloc[12:][::-1].set_axis(["report_year", "fraud_reports", "id_theft_reports"], axis=1)
    files = {
        "archive.csv": raw.iloc[:16],
        "current.csv": current[["report_year", "id_theft_reports", "fraud_reports"]],
    }
    return files, [Expected(years.assign(fraud_to_date=years.fraud.cumsum()))]
