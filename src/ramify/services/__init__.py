"""Reaching PostgreSQL and S3 by URL, for users' tables and for the journal."""
