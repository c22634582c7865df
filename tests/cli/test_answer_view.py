from ramify.answer import Answer, Evidence, ResultTable
from ramify.cli.answer_view import answer_lines
from ramify.cli.layout import stdout_console


def shown(*evidence):
    answer = Answer(text="Done.", recipe="/r.toml", evidence=[Evidence(kind=k, text=t) for k, t in evidence])
    return {line.plain: line.style for line in answer_lines(stdout_console(), answer)}


def test_a_recipe_with_a_model_step_is_not_said_to_need_no_model():
    assert "Recipe (reruns with no model)" in shown()
    assert "Recipe (needs a model for new rows)" in shown(("model", "moods needs a model"))


def test_code_keeps_its_indent_and_a_diff_is_coloured_and_harmless():
    lines = shown(
        ("python", "def build(a):\n    return a"), ("diff", "-old\r\n+new\x1b[2J\n"), ("reused", "x")
    )
    assert lines["      return a"] == "cyan" and "Reused from earlier runs" in lines
    assert (lines["  -old"], lines["  +new\\x1b[2J"]) == ("red", "green")


def text_of(evidence, table=None):
    answer = Answer(text="Done.", evidence=evidence, table=table)
    return "\n".join(line.plain for line in answer_lines(stdout_console(), answer))


def test_quotes_are_numbered_across_kinds_and_no_claim_repeats_its_quote(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = text_of(
        [
            Evidence(kind="sql", text="SELECT 1"),
            Evidence(kind="quote", text="A month.", quote="30\ndays", source=f"{tmp_path}/a.pdf", page=2),
            Evidence(kind="conflict", text="Never.", quote="No\x1b[2J", source="https://example.org/a"),
            Evidence(kind="quote", text="It is free.", quote="It is\nfree."),
        ]
    )
    assert 'Conflicts\n  [2] Never.\n      "No\\x1b[2J"\n      https://example.org/a\n' in text
    assert 'Citations\n  [1] A month.\n      "30 days"\n      a.pdf, page 2\n  [3] "It is free."\n' in text


def test_a_large_cited_table_is_short_and_says_what_was_not_found():
    table = ResultTable(columns=["name", "fee"], rows=[[f"firm {row}", None] for row in range(300)])
    text = text_of([Evidence(kind="quote", text="x", quote="y", cell=(row, 0)) for row in range(300)], table)
    assert text.count("not found") == 20 and len(text.splitlines()) < 70
    assert "And 288 more for the table's cells. For all of them, use --json" in text
    assert "not found" not in text_of([], table)
