"""Whether blame names the step that an injected fault struck."""
