"""Sources and sinks named by URL. Teams see only private local copies, and a local folder for results."""
