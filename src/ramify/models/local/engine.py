"""Generating and choosing with one loaded model. Everything here blocks."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ramify.errors import PromptTooLong
from ramify.folders import cache_folder
from ramify.models.local.compiler import allows
from ramify.models.local.prefixes import Prefixes
from ramify.models.local.prompt import Prompt, PromptMaker, template_for
from ramify.models.local.relaxing import outline
from ramify.models.local.server import Server
from ramify.models.local.shapes import CODE_END, constrain, read_reply, start_of_code, text_so_far
from ramify.models.protocol import CallUsage, Choice, Message, Reply, Request, Token

_ALTERNATIVES = 5
_STALLS = (" " * 60, "\n" * 12, "\t" * 12)
"""Where a schema bars what a model wants to say, it writes blanks until its tokens run out."""
_LIFT = 60.0
"""Added to each option's logit, it keeps their odds and leaves every other token no chance."""


class Engine:
    def __init__(self, weights: Path, context_tokens: int) -> None:
        folder = cache_folder() / "prefixes"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.server = Server(weights, context_tokens, folder, template_for(weights))
        self._prompts = PromptMaker(self.server)
        self._prefixes = Prefixes(self.server, folder, weights)
        properties = self.server.call("/props")
        self._context_tokens = int(properties["default_generation_settings"]["n_ctx"])
        self._end = self._prompts.tokenize(properties["eos_token"], special=True)[-1]

    def most_tokens(self, request: Request, options: Sequence[str]) -> int:
        if options:
            prompt, spellings = self._question(request.messages, options)
            return len(prompt.tokens) + max(map(len, spellings))
        return len(self._prompts.make(constrain(request)[0], request.prefill).tokens) + request.max_tokens

    def generate(self, request: Request, sink: Callable[[str], None] | None = None) -> Reply:
        messages, schema = constrain(request)
        prompt = self._prompts.make(messages, request.prefill)
        settings: dict[str, Any] = {
            "n_predict": request.max_tokens,
            "temperature": request.temperature,
            "seed": -1 if request.seed is None else request.seed % (2**32 - 1),
            "stop": request.stop,
            "n_probs": _ALTERNATIVES if request.logprobs else 0,
        }
        if request.grammar is not None:
            settings["grammar"] = request.grammar
        elif schema is not None:
            settings["json_schema"], settings["stop"] = schema, [*request.stop, *_STALLS]
        on_text = sink and (lambda written: sink(text_so_far(request, request.prefill + written)))
        complete = self._complete_in_shape if "json_schema" in settings else self._complete
        reply, read = complete(prompt, settings, None if request.logprobs else on_text)
        text, truncated = request.prefill + reply["content"], reply["stop_type"] == "limit"
        truncated |= reply.get("stopping_word") in _STALLS
        whole = not truncated and reply["stop_type"] != "word"
        written = reply["tokens_predicted"]
        if whole and (start := start_of_code(request, text)):
            settings.pop("json_schema", None)
            settings |= {"n_predict": max(request.max_tokens - written, 1), "stop": [CODE_END]}
            code, _ = self._complete(self._prompts.make(messages, start), settings)
            text, written = start + code["content"], written + code["tokens_predicted"]
            truncated = code["stop_type"] == "limit"
            whole = not truncated
        return Reply(
            message=read_reply(request, text) if whole else Message(role="assistant", content=text),
            usage=_usage(len(prompt.tokens), written, read),
            truncated=truncated,
            tokens=[_token(entry) for entry in reply.get("completion_probabilities", [])],
        )

    def choose(self, messages: Sequence[Message], options: Sequence[str]) -> Choice:
        """One pass, and another wherever options that began alike part ways."""
        prompt, spellings = self._question(messages, options)
        probabilities = [1.0] * len(options)
        read = 0
        undecided = [(0, list(range(len(options))))]
        while undecided:
            depth, rivals = undecided.pop()
            branches: dict[int, list[int]] = defaultdict(list)
            for rival in rivals:
                if depth < len(spellings[rival]):
                    branches[spellings[rival][depth]].append(rival)
                else:  # the same option twice
                    probabilities[rival] /= len(rivals)
            if len(branches) > 1:
                so_far = Prompt(prompt.tokens + spellings[rivals[0]][:depth], prompt.cuts)
                odds, newly_read = self._next_token(so_far, list(branches))
                read += newly_read
                for token, branch in branches.items():
                    for rival in branch:
                        probabilities[rival] *= odds.get(token, 0.0)
            undecided += [(depth + 1, branch) for branch in branches.values() if len(branch) > 1]
        total = sum(probabilities)
        return Choice(
            probabilities=[p / total for p in probabilities], usage=_usage(len(prompt.tokens), 1, read)
        )

    def _question(
        self, messages: Sequence[Message], options: Sequence[str]
    ) -> tuple[Prompt, list[list[int]]]:
        """The reply is begun for the model, or it might open with words that are no option."""
        listing = Message(role="user", content="Answer with one of: " + " | ".join(options))
        prompt = self._prompts.make([*messages, listing], "Answer:")
        return prompt, [[*self._prompts.tokenize(f" {option}"), self._end] for option in options]

    def _next_token(self, prompt: Prompt, tokens: list[int]) -> tuple[dict[int, float], int]:
        settings = {
            "n_predict": 1,
            "logit_bias": [[token, _LIFT] for token in tokens],
            "samplers": ["temperature"],
            "temperature": 1.0,
            "n_probs": len(tokens),
            "post_sampling_probs": True,
        }
        reply, read = self._complete(prompt, settings)
        return {
            entry["id"]: entry["prob"] for entry in reply["completion_probabilities"][0]["top_probs"]
        }, read

    def _complete_in_shape(
        self, prompt: Prompt, settings: dict[str, Any], on_text: Callable[[str], None] | None = None
    ) -> tuple[Any, int]:
        """llama.cpp also lets go of a schema, unannounced, when one token's mask takes too much work."""
        reply, read = self._complete(prompt, settings, on_text)
        schema, spent = settings["json_schema"], reply["tokens_predicted"]
        text = reply["content"].strip().rstrip("\N{REPLACEMENT CHARACTER}")  # a cut may split a character
        if allows(outline(schema, choices=False), text, whole=reply["stop_type"] == "eos"):
            return reply, read
        left = settings["n_predict"] - spent
        logging.getLogger("ramify").warning(
            "The embedded model could not be held to its schema%s. Simplify its patterns and limits.",
            ", so it is asked again with only the fields, types and choices" if left > 0 else "",
        )
        if left <= 0:
            return reply, read
        simpler = {"json_schema": outline(schema, choices=True), "n_predict": left}
        reply, _ = self._complete(prompt, settings | simpler)
        return reply | {"tokens_predicted": spent + reply["tokens_predicted"]}, read

    def _complete(
        self, prompt: Prompt, settings: dict[str, Any], on_text: Callable[[str], None] | None = None
    ) -> tuple[Any, int]:
        """The server's reply, and how many tokens of the prompt it had to read."""
        if len(prompt.tokens) >= self._context_tokens - 1:
            raise PromptTooLong(
                f"The prompt has {len(prompt.tokens):,} tokens, and the embedded model takes "
                f"{self._context_tokens:,}. Shorten it, or raise RAMIFY_CONTEXT_TOKENS if the model allows."
            )
        read = self._prefixes.prepare(prompt.tokens, prompt.cuts)
        reply = self.server.call(
            "/completion", {"prompt": prompt.tokens, "stream": bool(on_text), **settings}, on_text
        )
        self._prefixes.held = prompt.tokens
        return reply, read + reply["timings"]["prompt_n"]


def _usage(prompt: int, written: int, read: int) -> CallUsage:
    return CallUsage(
        input_tokens=prompt, output_tokens=written, cached_tokens=max(prompt - read, 0), cost=0.0
    )


def _token(entry: Any) -> Token:
    others = {
        other["token"]: other["logprob"] for other in entry["top_logprobs"] if other["id"] != entry["id"]
    }
    return Token(text=entry["token"], logprob=entry["logprob"], alternatives=others)
