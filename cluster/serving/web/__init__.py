"""`selfplay serve`: a run's players behind an HTTP API, and a page to play them on."""
