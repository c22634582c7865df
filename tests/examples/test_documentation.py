"""The manual's Python, and the commands of the tutorial. A block marked `py` is a fragment."""

import json
import os
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from ramify.cli.main import main

ROOT = Path(__file__).parents[2]
PAGES = {page.stem: page.read_text("utf-8") for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
WITH_THE_EMBEDDED_MODEL = ("README", "data-team", "writing-a-team")
AGAINST_A_SERVER = ("a2a", 0)
"""The tests of the A2A server run it."""


def blocks(page, language):
    return [code for _, code in re.findall(rf"(?ms)^(`{{3,}}){language}\n(.*?)^\1$", PAGES[page])]


@pytest.fixture(autouse=True)
def _beside_the_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRAVEL_TOKEN", "made-up")
    shutil.copytree(ROOT / "examples", "examples")


@pytest.mark.parametrize(
    ("page", "number"),
    [
        (page, n)
        for page in PAGES
        for n in range(len(blocks(page, "python")))
        if (page, n) != AGAINST_A_SERVER
    ],
)
def test_the_example_runs_and_prints_what_its_comments_say(page, number, replaying, tmp_path, capsys):
    if page in WITH_THE_EMBEDDED_MODEL:
        replaying(f"{page.lower()}-{number}")
    (script := tmp_path / "example.py").write_text(code := blocks(page, "python")[number], "utf-8")
    runpy.run_path(str(script), run_name="__main__")
    printed = capsys.readouterr().out
    assert [said for said in re.findall(r"(?m)^ *print\(.*\)  # (.+)$", code) if said not in printed] == []


@pytest.mark.parametrize(("page", "count"), [("README", 1), ("tutorial", None)])
def test_the_commands_print_what_the_page_shows(page, count, replaying, capsys):
    replaying(f"{page.lower()}-commands")
    script = "".join(blocks(page, "console")).replace("python3 scripts/start.py", "ramify")
    commands = re.findall(r"(?m)^\$ ramify (?!serve)(.*)\n((?:(?!\$ ).*\n)*)", script)[:count]
    latest = ""
    for command, shown in commands:
        assert main(shlex.split(command.replace("RUN", latest), comments=True)) == 0, command
        printed = capsys.readouterr().out
        if os.environ.get("RAMIFY_RECORD"):
            with capsys.disabled():
                print(f"$ ramify {command}\n{printed}")
        steady = [line.strip() for line in shown.splitlines() if not re.search(r"…|\d s\b", line)]
        assert [line for line in steady if line not in printed] == []
        main(["runs", "--json"])
        latest = next((run["run"] for run in json.loads(capsys.readouterr().out)["runs"]), "")
    assert commands


def test_every_link_leads_to_a_file_and_a_heading():
    def anchors(text):
        headings = re.findall(r"(?m)^#+ (.*)", text)
        return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = []
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
        for file, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target.read_text("utf-8"))):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
