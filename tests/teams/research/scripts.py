"""A scripted model that tells the team's members apart by their worked examples."""

import ramify
from ramify.teams.research import prompts, team
from ramify.testing import ScriptedModel

ROLES = {
    getattr(prompts, name)[0].content: name.lower()
    for name in ("READING", "SPLITTING", "FILLING", "FORMS", "PICKING", "RESTATING")
}
NOTHING = "Answer: not stated"


class Cast(ScriptedModel):
    """Each role is a function of the last message, or a mapping from words in it to the reply."""

    def __init__(self, *, supports=lambda asked: True, context_tokens=8192, **roles):
        self.asked, self._roles = [], roles
        super().__init__(
            self._reply,
            choices=lambda messages, options: options[not supports(messages[-1].content)],
            context_tokens=context_tokens,
        )

    def _reply(self, request):
        role, asked = ROLES.get(request.messages[0].content, "other"), request.messages[-1].content
        self.asked.append((role, asked))
        script = self._roles.get(role, {})
        if callable(script):
            return script(request if role == "other" else asked)
        last = asked.rpartition("\n")[2] if role == "reading" else asked
        return next((reply for words, reply in script.items() if words in last), NOTHING)

    def prompts(self, role):
        return [asked for own, asked in self.asked if own == role]


def folder_of(parent, **texts):
    (folder := parent / "docs").mkdir(exist_ok=True)
    for name, text in texts.items():
        (folder / f"{name}.md").write_text(text, encoding="utf-8")
    return folder


def research(goal, paths, model, **options):
    return ramify.run(team, ramify.Job(goal=goal, paths=paths, **options), model=model)
