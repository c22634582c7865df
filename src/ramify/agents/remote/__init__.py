"""An agent elsewhere, reached over A2A. Only `connection` imports the SDK, and a replay needs neither."""
