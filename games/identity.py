"""What makes two games the same game, and all that is needed to build one again."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Identity:
    """Stored with every run and member, and sent to every actor."""

    name: str  # as `load_game` reads it, without folders and with parameters in order
    source: str | None  # the text of the user's file that `name` mentions; packed, for OpenSpiel's
    fingerprint: str  # of behaviour along fixed random games, so that editing a comment changes nothing
    digest: str | None = None  # of the whole compiled game

    def same_rules(self, other: "Identity") -> bool:
        if self.digest and other.digest and self.digest != other.digest:
            return False
        return self.fingerprint == other.fingerprint

    def __str__(self) -> str:
        return f"{self.name} (rules {(self.digest or self.fingerprint)[:8]})"
