"""How a model on the hub is named: `local`, or `owner/repo`, optionally with `:QUANTISATION` or `:FILE`."""

import re
from dataclasses import dataclass

DEFAULT_REPOSITORY = "HuggingFaceTB/SmolLM3-3B"
ENCODER = "ONNX"
"""In place of a quantisation, it asks for the repository as a model for search."""
EMBEDDER = "ibm-granite/granite-embedding-107m-multilingual"
RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"

_WORD = r"\w[\w.+-]*"
_NAME = re.compile(
    rf"(?P<repository>local|{_WORD}/{_WORD}(?<!\.gguf))"
    rf"(?::(?:(?P<file>{_WORD}\.gguf)|(?P<quantisation>\w+)))?",
    re.ASCII,
)


@dataclass(frozen=True)
class HubName:
    repository: str
    quantisation: str | None = None
    file: str | None = None

    @classmethod
    def parse(cls, text: str) -> "HubName | None":
        if not (found := _NAME.fullmatch(text)):
            return None
        repository = DEFAULT_REPOSITORY if found["repository"] == "local" else found["repository"]
        return cls(repository, found["quantisation"] and found["quantisation"].upper(), found["file"])

    def __str__(self) -> str:
        repository = "local" if self.repository == DEFAULT_REPOSITORY else self.repository
        variant = self.file or self.quantisation
        return f"{repository}:{variant}" if variant else repository
