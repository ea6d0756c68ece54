"""The Python API for training and measuring."""

from games.lazy import exports

__getattr__ = exports(
    __name__,
    {"train": "training"}
    | dict.fromkeys(("Sprt", "arena", "evaluate", "exploitability"), "measuring")
    | dict.fromkeys(
        ("Evaluation", "Exploitability", "MatchResult", "Rating", "SeatResult", "SprtResult", "Tournament"),
        "results",
    ),
)
