"""The frame of an HTML file that needs nothing else: it runs no script, and loads nothing."""

from html import escape
from importlib.resources import files

PAGE_END = "</main></html>\n"
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"


def page_start(title: str, style: str) -> str:
    common = (files(__package__) / "page.css").read_text("utf-8")
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="generator" content="Ramify">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{common}{style}</style><body><main>"
    )
