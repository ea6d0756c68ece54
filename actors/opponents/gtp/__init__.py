"""Outside engines, which speak the Go Text Protocol (GTP), version 2."""
