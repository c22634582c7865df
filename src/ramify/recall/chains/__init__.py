"""Tool calls in the journal, compiled into composite tools and skills. Saved skills import these names."""

from ramify.recall.chains.toolbox import acting, open_tools

__all__ = ["acting", "open_tools"]
