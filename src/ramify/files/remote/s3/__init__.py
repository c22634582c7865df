"""S3-compatible storage as a source and as a sink."""
