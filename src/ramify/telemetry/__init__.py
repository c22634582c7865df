"""A run's journal events, read as OpenTelemetry spans. Only a traced run imports opentelemetry."""
