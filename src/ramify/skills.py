"""What the Python file of a saved skill imports. See docs/skills.md."""

from ramify.recall.chains import acting, open_tools

__all__ = ["acting", "open_tools"]
