"""How the views and encodings of games for any number of players speak of them."""

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")


def named(seat: int) -> str:
    return f"the {_ORDINALS[seat]} player"


def whose(seat: int, viewer: int, players: int) -> str:
    """The start of a line such as `Their card: ?`."""
    if seat == viewer:
        return "Your"
    return "Their" if players == 2 else f"{named(seat).capitalize()}'s"


def does(seat: int, verb: str, viewer: int, players: int) -> str:
    """Such as `you pass`, `they pass` or `the third player passes`."""
    if seat == viewer:
        return f"you {verb}"
    return f"they {verb}" if players == 2 else f"{named(seat)} {verb}{'es' if verb.endswith('s') else 's'}"


def opponents(players: int) -> list[str]:
    """In the order in which they follow the mover."""
    if players == 2:
        return ["the opponent"]
    return [f"the seat (mover + {later}) mod {players}" for later in range(1, players)]


def viewer_first(viewer: int, players: int) -> list[int]:
    return [viewer, *(seat for seat in range(players) if seat != viewer)]
