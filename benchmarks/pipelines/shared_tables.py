"""Tidy tables, made from the public ones, that tasks in more than one file start from."""

import pandas as pd

from benchmarks.pipelines.public import Public, numbered, whole_numbers

EVENT_TYPES = {
    1: "shot made",
    2: "shot missed",
    3: "free throw",
    4: "rebound",
    5: "turnover",
    6: "foul",
    8: "substitution",
    9: "timeout",
    11: "ejection",
}


def card_applicants(public: Public) -> pd.DataFrame:
    """The source's columns are anonymous, so the names are ours."""
    raw = public.tabular("credit-approval.csv")
    applicants = pd.DataFrame(
        {
            "age": raw.A2,
            "occupation": raw.A6,
            "account_type": raw.A5,
            "years_employed": raw.A8,
            "debt": raw.A3 * 1000,
            "income": raw.A15,
            "outcome": raw["class"].map({"+": "accepted", "-": "refused"}),
        }
    )
    return numbered(applicants.assign(debt=applicants.debt.round().astype(int)), "applicant_id", 3001)


def code_modules(public: Public) -> pd.DataFrame:
    """Without the source's first two rows, which are placeholders."""
    raw = public.tabular("kc1.csv").iloc[2:]
    counts = raw[["loc", "v(g)", "lOComment", "lOBlank", "branchCount"]].astype(int)
    counts.columns = ["loc", "complexity", "comment_lines", "blank_lines", "branches"]
    return numbered(counts.assign(defects=raw.defects), "module_id", 1)


def game_plays(public: Public) -> pd.DataFrame:
    raw = public.dabench("0020200722.csv")
    plays = pd.DataFrame({"period": raw.PERIOD, "clock": raw.PCTIMESTRING, "event_code": raw.EVENTMSGTYPE})
    return numbered(plays, "play_no", 1)


def image_patches(public: Public) -> pd.DataFrame:
    raw = public.tabular("segment.csv")
    patches = pd.DataFrame(
        {
            "surface": raw["class"],
            "image_half": (raw["region-centroid-row"] < 128).map({True: "top", False: "bottom"}),
            "intensity": raw["intensity-mean"],
            "saturation": raw["saturation-mean"],
            "edge_strength": raw["hedge-mean"],
            "red": raw["rawred-mean"],
            "blue": raw["rawblue-mean"],
        }
    )
    return numbered(patches, "patch_id", 1)


def metro_areas(public: Public) -> pd.DataFrame:
    """An area that crosses a border goes under the first of its states."""
    _, raw = public.ftc("Metropolitan_Areas_Fraud_and_Other_Reports")
    names = raw["Metropolitan Area"].str.extract(r"(?P<metro>.+), (?P<state>[A-Z]{2})")
    return names.assign(
        reports=whole_numbers(raw["# of Reports"]), per_100k=whole_numbers(raw["Reports per 100K Population"])
    )


def report_counts(public: Public, name: str) -> pd.DataFrame:
    """An FTC table with lower-case headings, its counts as numbers, and no percentages."""
    raw = public.ftc(name)[1].rename(columns=lambda heading: heading.strip().lower())
    counts = whole_numbers(raw.pop("# of reports"))
    return raw.drop(columns="percentage").assign(reports=counts)
