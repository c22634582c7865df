"""The heavy parts, which are installed only on request. `pyproject.toml` lists the same ones."""

import sys
from importlib.util import find_spec

from ramify.errors import UsageError

EXTRAS = {
    "a2a": ("a2a", "sse_starlette"),
    "analysis": ("matplotlib", "pandas", "scipy", "sklearn"),
    "automl": ("scipy", "sklearn", "threadpoolctl", "xgboost"),
    "hosted": ("anthropic", "genai_prices", "google.genai", "openai", "pydantic_ai"),
    "mcp": ("mcp",),
    "postgres": ("psycopg",),
    "ray": ("psycopg", "ray"),
    "research": ("docx", "lxml", "pptx", "protego", "pypdfium2"),
    "s3": ("botocore",),
    "search": ("onnx", "onnxruntime", "tokenizers"),
    "serve": ("fastapi", "uvicorn"),
    "telemetry": ("opentelemetry.exporter.otlp.proto.http", "opentelemetry.sdk"),
}
"""The modules that each one brings."""


def has_extra(extra: str) -> bool:
    return all(map(_is_installed, EXTRAS[extra]))


def require_extra(extra: str, purpose: str) -> None:
    """`purpose` is the subject of the error's sentence, as in "A hosted model"."""
    if not has_extra(extra):
        raise UsageError(
            f"{purpose} needs Ramify's `{extra}` extra. Install it with: {install_command(extra)}"
        )


def install_command(extra: str) -> str:
    """An environment that uv made has no pip."""
    return f'{"pip" if _is_installed("pip") else "uv pip"} install "ramify[{extra}]"'


def _is_installed(module: str) -> bool:
    try:
        return sys.modules.get(module) is not None or find_spec(module) is not None
    except ModuleNotFoundError:  # its parent package
        return False
