"""The run directory and its files, in a folder or on S3."""
