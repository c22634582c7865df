from ramify.answer import Answer, Evidence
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
