"""The page, in real Chromium. A test also fails on any error in the page, and on any request to elsewhere."""

import os
import runpy
import signal
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
PROGRAMS = runpy.run_path(str(ROOT / "scripts/servers.py"))
MARKUP = "<img src=x onerror='document.title=1'></script><b>bold</b>"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if (program := PROGRAMS["find_browser"]()) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(PROGRAMS["NO_BROWSER"])
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def page(browser):
    context, faults, asked = browser.new_context(viewport={"width": 1400, "height": 860}), [], []
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
    page.on("request", lambda request: asked.append(request.url))
    yield page
    context.close()
    assert not faults
    assert all(url.startswith(("http://127.0.0.1:", "blob:", "data:", "file:")) for url in asked)


@pytest.fixture
def watch(page, server):
    def watch(team, goal="Go", **order):
        run = server.begin(team, goal, **order)
        page.goto(f"{server.page}#/runs/{run}")
        return run

    return watch


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def row(page, text):
    return page.get_by_role("treeitem").filter(has_text=text)


def headline(page):
    return page.locator(".headline")


def test_the_whole_job_needs_no_terminal(page, server, tmp_path):
    (tmp_path / "sales.csv").write_text("day;amount\n01/02/2025;1,5\n03/04/2025;2,5\n")
    page.goto(server.page)
    page.locator("input[multiple]").set_input_files(tmp_path / "sales.csv")
    expect(page.locator(".preview")).to_contain_text("2 rows, 2 columns")
    page.get_by_text("Read them differently").click()
    page.get_by_label("Dates").select_option("mdy")
    expect(page.locator(".preview td").first).to_have_text("2025-01-02")
    page.get_by_label("Decimal mark").select_option(",")
    expect(page.locator(".preview td").nth(1)).to_have_text("1.5")
    page.get_by_text("Budget and team").click()
    page.get_by_label("Team").fill("sample_teams:lines")
    page.get_by_label("Goal").fill("count them")
    page.keyboard.press("Enter")
    expect(headline(page)).to_have_text("COUNT THEM (turn 1)")
    expect(page.locator(".answer td")).to_have_text(["sales.csv", "3"])
    with page.expect_download() as download:
        page.get_by_role("link", name="shout.txt").click()
    assert download.value.path().read_text() == "COUNT THEM"
    page.get_by_label("Follow-up").fill("and again")
    press(page, "Ask")
    expect(headline(page)).to_have_text("AND AGAIN (turn 2)")
    expect(page.locator(".answer td").first).to_have_text("sales.csv")


def test_a_dropped_file_is_read_and_a_refusal_keeps_what_was_typed(page, server):
    page.goto(server.page)
    drag = """() => {
        const transfer = new DataTransfer();
        transfer.items.add(new File(["a,b\\n1,2\\n"], "é #1?.csv"));
        transfer.items.add(new File(["a,b\\n1,2\\n"], "é #2 100%.csv"));
        return transfer;
    }"""
    page.locator(".drop").dispatch_event("drop", {"dataTransfer": page.evaluate_handle(drag)})
    expect(page.locator(".picker > .warnings")).to_contain_text("cannot be a file's name here")
    expect(page.locator(".preview")).to_contain_text("From é #2 100%.csv")
    page.get_by_label("Goal").fill("Sum them")
    page.get_by_label("Model", exact=False).first.select_option("")
    page.get_by_label("Its name").fill("no such model")
    press(page, "Run")
    expect(page.locator(".start .problem")).to_contain_text("Cannot tell which model")
    expect(page.get_by_label("Goal")).to_have_value("Sum them")
    press(page, "Remove é #2 100%.csv")
    expect(page.locator(".preview")).to_be_hidden()


def test_a_run_from_the_command_line_grows_live_and_a_branch_is_cancelled(page, server):
    page.goto(server.page)
    process = server.ramify("run", "oak elm", "--team", "sample_teams:gated", wait=False)
    page.get_by_role("link", name="oak elm").click()
    expect(row(page, "waiting for")).to_have_count(2)
    row(page, "waiting for oak").click()
    press(page, "Cancel this branch")
    expect(page.locator(".inspector .callout.failed")).to_be_visible()
    (server.folder / "elm").touch()
    expect(row(page, "AFTER").first).to_be_visible()
    assert "elm opened" in process.communicate()[0]


@pytest.mark.parametrize(("verdict", "said"), [("Approve", "refunded 5"), ("Deny", "no refund")])
def test_a_question_and_an_approval_are_answered(page, watch, verdict, said):
    watch("desk", attended=verdict == "Approve")
    press(page, "green")
    press(page, verdict)
    expect(headline(page)).to_have_text(f"green: {said}")


def test_a_spent_budget_is_raised(page, watch):
    watch("chorus", "a b c", budget={"calls": 1})
    page.get_by_label("New limit, in model calls").fill("3")
    press(page, "Add budget and resume")
    expect(headline(page)).to_have_text("A B C")


def test_a_run_is_stopped_resumed_and_deleted(page, server, watch):
    run = watch("gated", "ash")
    expect(row(page, "waiting for ash")).to_be_visible()
    press(page, "Stop")
    expect(page.locator("header .pill")).to_have_text("paused")
    (server.folder / "ash").touch()
    press(page, "Resume")
    expect(headline(page)).to_contain_text("ash opened")
    press(page, "Delete…")
    press(page, "Delete")
    expect(page.get_by_label("Goal")).to_be_visible()
    assert run not in [one["run"] for one in server.get("runs")["runs"]]


def test_a_backtracked_branch_shows_why_and_the_scrubber_goes_back(page, watch):
    watch("drafts")
    expect(headline(page)).to_have_text("second")
    expect(row(page, "backtracked")).to_contain_text("the first draft is never good")
    page.get_by_label("Replay position").press("Home")
    page.get_by_label("Replay position").press("ArrowRight")
    expect(page.get_by_role("treeitem")).to_have_count(1)
    expect(page.get_by_role("treeitem").get_by_label("running")).to_be_visible()
    press(page, "Replay")
    expect(page.locator(".scrubber")).to_contain_text("Latest")
    expect(row(page, "backtracked")).to_be_visible()


def test_a_reply_is_edited_and_the_fork_is_compared(page, watch):
    watch("chorus", "left right")
    row(page, "RIGHT").last.click()
    expect(page.locator(".message.user")).to_contain_text("right")
    press(page, "Edit and fork…")
    page.get_by_label("New value").fill("WRONG")
    press(page, "Fork")
    expect(headline(page)).to_have_text("LEFT WRONG")
    expect(page.locator(".row.is-inherited")).to_have_count(2)
    page.get_by_role("link", name="compare with its source").click()
    expect(headline(page)).to_have_text(["LEFT RIGHT", "LEFT WRONG"])
    expect(page.locator("details.same")).to_have_count(1)
    page.locator("details.differs").last.click()
    expect(page.locator(".message.assistant")).to_contain_text(["RIGHT", "WRONG"])


def test_a_long_tree_is_walked_by_keyboard_with_few_rows_in_the_page(page, watch):
    watch("wide", "3000")
    expect(page.locator(".toolbar")).to_contain_text("3,001 nodes")
    expect(headline(page)).to_be_visible()
    chosen = page.get_by_role("treeitem", selected=True)
    for key, text in [("t", None), ("End", "5998"), ("ArrowUp", "5996"), ("ArrowLeft", "wide")]:
        page.keyboard.press(key)
        if text:
            expect(chosen).to_contain_text(text)
            expect(chosen).to_be_in_viewport()
    assert page.get_by_role("treeitem").count() < 80
    page.locator(".port").evaluate("port => { port.scrollTop = port.scrollHeight / 2 }")
    expect(row(page, "3010")).to_be_in_viewport()
    page.keyboard.press("Home")
    expect(chosen).to_be_in_viewport()
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_role("treeitem")).to_have_count(1)
    page.keyboard.press("Escape")
    expect(headline(page)).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("no such words")
    expect(page.locator(".toolbar")).to_contain_text("0 nodes")


def test_a_pipeline_is_a_graph_and_reruns_on_new_files(page, server):
    printed = server.ramify(
        "rerun", ROOT / "examples/shop_pipeline", ROOT / "examples/shop", "--out", "built"
    )
    assert "customer_value" in printed.stdout, printed.stderr
    run = server.get("runs")["runs"][0]["run"]
    steps = server.ended(run)["pipeline"]
    page.goto(f"{server.page}#/runs/{run}")
    edges = [f"{rows:,} rows" for step in steps for rows in step["reads"].values()]
    expect(page.locator(".edge text")).to_have_text(edges)
    page.locator(".box").filter(has_text="net_orders").press("Enter")
    expect(page.locator(".inspector .code .keyword").filter(has_text="SELECT").first).to_be_visible()
    press(page, "Answer")
    press(page, "Rerun on new files…")
    page.locator("dialog input[multiple]").set_input_files(sorted((ROOT / "examples/shop").iterdir()))
    press(page, "Rerun")
    expect(page.locator("header")).not_to_contain_text(run)
    expect(page.locator("header .pill")).to_have_text("done")


def test_a_shared_file_needs_no_server(page, server, watch, tmp_path):
    run = watch("pictured", out="pictured")
    assert server.ended(run)["status"] == "done"
    server.ramify("show", run, "--html", tmp_path / "run.html")
    for address in (page.url, (tmp_path / "run.html").as_uri()):
        page.goto(address)
        expect(page.get_by_alt_text("chart.png")).to_have_js_property("naturalWidth", 200)
        expect(page.locator(".strip rect").first).to_have_attribute("width", "75%")
        row(page, "DRAWN").last.click()
        expect(page.locator(".message.user")).to_contain_text("drawn")
    page.keyboard.press("Home")
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_role("treeitem")).to_have_count(1)
    expect(page.get_by_role("button", name="Edit and fork…")).to_have_count(0)


def test_text_is_never_markup(page, server, watch, tmp_path):
    run = watch("markup", MARKUP)
    server.ended(run)
    server.ramify("show", run, "--html", tmp_path / "run.html")
    for address in (page.url, (tmp_path / "run.html").as_uri()):
        page.goto(address)
        expect(headline(page)).to_have_text(MARKUP)
        for one in (page.get_by_role("treeitem").first, page.get_by_role("treeitem").last):
            one.click()
            expect(page.locator(".inspector")).to_contain_text(MARKUP)
            assert page.locator("img").count() == 0
        assert page.title().startswith(MARKUP[:20])
    script = "".join(file.read_text() for file in (ROOT / "src/ramify/server/page").glob("*.js"))
    assert "HTML" not in script, "innerHTML and its like would read text as markup"


def test_a_citation_and_a_cited_cell_open_their_passage(page, server, watch, tmp_path):
    run = watch("cited", "120")
    server.ended(run)
    server.ramify("show", run, "--html", tmp_path / "run.html")
    dialog, cells = page.get_by_role("dialog"), page.locator(".answer td")
    for address in (page.url, (tmp_path / "run.html").as_uri()):
        page.goto(address)
        expect(cells.nth(2)).to_have_text("not found")
        first = page.locator(".citation").filter(has_text=MARKUP)
        expect(first).to_have_text(f"1{MARKUP}javascript:alert(1)")
        first.press("Enter")
        expect(dialog.locator("mark")).to_have_text(MARKUP)
        assert page.locator("dialog a, img").count() == 0
        page.keyboard.press("Escape")
        expect(first).to_be_focused()
        cells.nth(1).get_by_role("button").click()
        expect(dialog.locator("h3")).to_have_text(["Conflict 2", "Citation 3"])
        expect(dialog.get_by_role("link")).to_have_attribute("href", "https://example.org/a")
        press(page, "Close")
        page.get_by_role("button", name="Show more").first.click()
        cells.nth(3 * 110 + 1).get_by_role("button").press("Enter")
        expect(dialog.locator("blockquote")).to_have_text("Before it. Give 110 days of notice. After it.")
        expect(dialog.locator("mark")).to_have_text("Give 110 days of notice.")
        expect(dialog).to_contain_text("/docs/terms.pdf, page 3")


def test_a_narrow_dark_window_has_everything(page, watch):
    page.set_viewport_size({"width": 380, "height": 700})
    page.emulate_media(color_scheme="dark")
    watch("markup", "long " * 30)
    expect(headline(page)).to_be_visible()
    assert page.locator(".run").evaluate("run => run.scrollWidth") <= 380
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 26)")
    press(page, "Switch between light and dark")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    press(page, "Runs")
    page.get_by_role("link", name="New run").click()
    expect(page.get_by_role("navigation")).to_be_hidden()
    expect(page.get_by_label("Goal")).to_be_focused()


def test_the_page_carries_on_after_the_server_is_killed(page, start_server):
    server = start_server()
    page.goto(f"{server.page}#/runs/{server.begin('gated', 'yew')}")
    expect(row(page, "waiting for yew")).to_be_visible()
    server.stop(signal.SIGKILL)
    expect(page.locator(".notices")).to_contain_text("The server does not answer")
    server.start()
    (server.folder / "yew").touch()
    expect(headline(page)).to_contain_text("yew opened")
    expect(page.locator(".notices")).to_be_empty()


def test_a_run_that_is_not_there_is_explained(page, server):
    page.goto(f"{server.page}#/runs/ffffffff")
    expect(page.locator("main")).to_contain_text("ffffffff")
