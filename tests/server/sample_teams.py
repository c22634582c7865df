"""Teams with scripted models, for the tests of the doors. A file in the server's folder opens each gate."""

import asyncio
from pathlib import Path

import ramify
from ramify.testing import ScriptedModel

MARKUP = "<img src=x onerror='document.title=1'></script><b>bold</b>"
ECHO = ScriptedModel(lambda request: request.messages[-1].content.upper())


@ramify.task
async def shout(word: str) -> str:
    return await ramify.ask(word, model=ECHO)


@ramify.task
async def chorus(goal: str) -> str:
    """Shouts each word of the goal."""
    return " ".join(await ramify.map(shout, goal.split()))


@ramify.task
async def gate(name: str) -> str:
    ramify.note(f"waiting for {name}")
    while not Path(name).exists():
        await asyncio.sleep(0.02)
    return f"{name} opened"


@ramify.task
async def gated(goal: str) -> str:
    """Shouts, and waits at a gate for each word. It carries on without a gate that is cancelled."""

    async def pass_through(name: str) -> str:
        try:
            return await gate(name)
        except ramify.Rejected as error:
            return str(error)

    return "; ".join(
        [await shout("before"), *await ramify.map(pass_through, goal.split()), await shout("after")]
    )


@ramify.tool(approval=True)
def refund(amount: int) -> str:
    return f"refunded {amount}"


@ramify.task
async def desk(goal: str) -> str:
    """Asks for a colour, and then for leave to refund."""
    colour = await ramify.consult("Which colour?", ["red", "green"])
    try:
        return f"{colour}: {await refund(5)}"
    except ramify.Denied:
        return f"{colour}: no refund"


def is_second(result: str) -> str:
    if result == "first":
        raise ramify.Rejected("the first draft is never good")
    return "it is a later draft"


@ramify.task(checks=[is_second], attempts=2)
async def drafts(goal: str) -> str:
    await shout("draft")
    return "second" if ramify.feedback() else "first"


@ramify.task
async def markup(job: ramify.Job) -> ramify.Answer:
    """Puts markup wherever text can go."""
    ramify.note(MARKUP)
    await shout(MARKUP)
    return ramify.Answer(
        text=MARKUP,
        table=ramify.ResultTable(columns=[MARKUP, "n"], rows=[[MARKUP, 1]]),
        evidence=[
            ramify.Evidence(kind=kind, text=f"SELECT '{MARKUP}'") for kind in ("sql", "python", MARKUP)
        ],
        checks=[ramify.Check(name=MARKUP, passed=True, detail=MARKUP)],
        warnings=[MARKUP],
    )


@ramify.task
async def lines(job: ramify.Job) -> ramify.Answer:
    """Counts each file's lines, and writes the goal, shouted, to a file."""
    rows = [[path.name, len(path.read_text().splitlines())] for path in job.paths]
    files = [Path(job.out, "shout.txt")] if job.out else []
    said = await shout(job.goal)
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(said)
    table = ramify.ResultTable(columns=["file", "lines"], rows=rows)
    return ramify.Answer(
        text=f"{said} (turn {len(job.earlier) + 1})", table=table, files=list(map(str, files))
    )


@ramify.tool
async def double(number: int) -> int:
    return 2 * number


@ramify.task
async def wide(goal: str) -> int:
    return sum(await ramify.map(double, range(int(goal))))


@ramify.task
async def pictured(job: ramify.Job) -> ramify.Answer:
    """Gives a chart, and a table of a recording's segments."""
    from matplotlib.figure import Figure

    chart = Path(job.out, "chart.png")
    chart.parent.mkdir(parents=True, exist_ok=True)
    Figure(figsize=(2, 1), dpi=100).savefig(chart)
    rows = [["day", 0, 30, "walking"], ["day", 30, 40, "sitting"]]
    table = ramify.ResultTable(columns=["recording", "start", "end", "activity"], rows=rows)
    return ramify.Answer(text=await shout("drawn"), table=table, files=[str(chart)])


@ramify.task
async def cited(goal: str) -> ramify.Answer:
    """Cites a table of as many rows as the goal says."""

    def citing(text, quote, kind="quote", source="/docs/terms.pdf", **rest):
        passage = f"Before it. {quote} After it."
        return ramify.Evidence(kind=kind, text=text, quote=quote, passage=passage, source=source, **rest)

    rows = [[f"Firm {row}", f"{row} days", None] for row in range(int(goal))]
    evidence = [
        ramify.Evidence(kind="assumption", text="Days are calendar days."),
        citing(MARKUP, MARKUP, source="javascript:alert(1)"),
        citing("Firm 0, Notice: a year", "It is a year.", "conflict", "https://example.org/a", cell=(0, 1)),
        *(
            citing(f"{name}, Notice: {days}", f"Give {days} of notice.", page=3, cell=(row, 1))
            for row, (name, days, _) in enumerate(rows)
        ),
    ]
    table = ramify.ResultTable(columns=["Firm", "Notice", "Fee"], rows=rows)
    return ramify.Answer(text="Found.", table=table, evidence=evidence)
