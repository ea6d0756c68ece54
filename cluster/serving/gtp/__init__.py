"""A player as an engine that speaks the Go Text Protocol (GTP), version 2."""
