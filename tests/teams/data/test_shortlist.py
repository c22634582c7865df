"""Finding the table that a question is about, among many reports."""

import math

import pytest

from ramify.models.protocol import CallUsage, Message, Reply, Token
from ramify.testing import ScriptedModel


def choosing(line):
    """A model that picks the table whose line has these words, and counts the rows of what it is shown."""

    def reply(request):
        if request.prefill != "Table":
            shown = [one for one in request.messages if "CREATE TABLE" in one.content][-1]
            return f"SELECT COUNT(*) FROM {shown.content.partition('CREATE TABLE ')[2].split()[0]}"
        letter = next(one[0] for one in request.messages[0].content.splitlines() if line in one)
        token = Token(text=f" {letter}", logprob=math.log(0.9), alternatives={" the": math.log(0.1)})
        usage = CallUsage(input_tokens=1, output_tokens=1)
        return Reply(
            message=Message(role="assistant", content=f"Table {letter}"), usage=usage, tokens=[token]
        )

    return ScriptedModel(reply, context_tokens=8192, steerable=True)


@pytest.mark.parametrize(("key", "is_narrowed"), [("", True), ("_id", False)])
def test_the_model_picks_among_reports_but_not_among_tables_that_keys_join(ask, tmp_path, key, is_narrowed):
    (folder := tmp_path / "reports").mkdir()
    for rows, topic in enumerate("ash bay box elm fig fir gum ivy oak palm pine rowan yew".split(), 1):  # noqa: SIM905
        lines = "".join(f"t{at},{at}\n" for at in range(rows))
        (folder / f"trees_{topic}.csv").write_text(f"town{key},{topic}_count\n{lines}")
    answer = ask("Count the oak or elm trees", folder, model := choosing("trees oak"))
    assert (model.requests[0].prefill == "Table") == is_narrowed
    assert (answer.table.rows == [[9]]) == is_narrowed
