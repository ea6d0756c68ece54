"""The Python API for training and measuring."""

from games.lazy import exports

__getattr__ = exports(
    __name__,
    {"train": "training"}
    | dict.fromkeys(("arena", "evaluate", "exploitability"), "measuring")
    | dict.fromkeys(
        ("Evaluation", "Exploitability", "MatchResult", "Rating", "SeatResult", "Tournament"), "results"
    ),
)
