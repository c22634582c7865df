"""One call of a remote agent, from its goal to its result."""

from ramify.agents.remote.address import Address
from ramify.agents.remote.errors import RemoteFailed
from ramify.agents.remote.exchanges import Link, answer, send, wait
from ramify.agents.remote.standing import Standing
from ramify.harmless import harmless
from ramify.kernel.context import grants
from ramify.kernel.questions import consult

_LONGEST_QUOTE = 4000


async def call(address: Address, goal: str) -> str:
    grants().require_host(address.url)
    link = Link(address)
    try:
        while (ended := await _see_through(link, address.url, goal)) is None:
            pass
    except RemoteFailed:
        raise  # a resume goes back to the same remote task
    except BaseException:
        await link.give_up()
        raise
    finally:
        await link.close()
    if ended.state != "done":
        raise RemoteFailed(f"the agent at {address.url} {_quoted(ended.text)}")
    return ended.text


async def _see_through(link: Link, url: str, goal: str) -> Standing | None:
    """None for a remote task that came to nothing before this resume, so that a new one is due."""
    at_first = at_last = link.requests
    standing = await send(url, goal, link)
    is_inherited = link.requests == at_first
    while standing.state in ("working", "asking"):
        link.task, at_last = standing.task, link.requests
        if standing.state == "working":
            standing = await wait(url, standing.task, link)
        else:
            question = _quoted(standing.text.removesuffix(f" [{'/'.join(standing.options)}]"))
            said = await consult(
                question or "It needs more input.", standing.options, person=standing.is_for_a_person
            )
            standing = await answer(url, standing, said, link)
    link.task = ""
    is_old_news = link.requests == at_last or (is_inherited and standing.state == "cancelled")
    return None if is_old_news and standing.state != "done" else standing


def _quoted(text: str) -> str:
    return harmless(text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}… (cut short)").strip()
