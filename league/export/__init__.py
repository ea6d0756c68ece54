"""Players for use elsewhere, each with all that a program needs to play it without this package."""
