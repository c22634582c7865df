"""The class of a recorded error, with no word of its message."""

import json
import sys


def error_type(description: str, replica: str | None) -> str:
    if replica:
        recorded: str = json.loads(replica)["type"]
        return recorded.replace(":", ".").removeprefix("builtins.").removeprefix("__main__.")
    # Only some descriptions start with the class. Whatever else stands before a colon may be data.
    start = description.partition(":")[0]
    module, _, name = start.rpartition(".")
    for home in [module] if module else ["builtins", "__main__"]:
        found = getattr(sys.modules.get(home), "__dict__", {}).get(name)
        if isinstance(found, type) and issubclass(found, Exception):
            return start
    return "_OTHER"
