"""Runs on PostgreSQL and Ray. Each starts its own servers on loopback, as the tests do."""
