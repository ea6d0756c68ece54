"""The side-by-side benchmark: `rows` says what is compared, and `sides` does each library's share."""
