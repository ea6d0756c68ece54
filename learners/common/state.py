"""A learner's state is one flat mapping of arrays, so each of its parts gets a prefix."""

from games.game import Array


def nest(**parts: dict[str, Array]) -> dict[str, Array]:
    return {f"{prefix}.{name}": array for prefix, state in parts.items() for name, array in state.items()}


def part(state: dict[str, Array], prefix: str) -> dict[str, Array]:
    """What `nest` was given under this prefix."""
    start = f"{prefix}."
    return {name.removeprefix(start): array for name, array in state.items() if name.startswith(start)}
