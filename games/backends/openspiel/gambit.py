"""Gambit's .efg and .nfg files, where OpenSpiel would misread them without a word, or crash."""

import re
from collections import Counter
from collections.abc import Iterator

from games.rules import MAX_MOVES

_TEXT = r'"[^"]*"'
# Each node has one list in braces, and so has the heading: of players, actions, chance outcomes or payoffs.
_NODE = re.compile(
    rf'(?P<head>(?:{_TEXT}|[^"{{])*+)\{{(?P<list>(?:{_TEXT}|[^"}}])*+)\}}(?P<outcome>\s*\d+)?',
)
_MOVER = re.compile(rf"\s*p\s+{_TEXT}\s*(\S+)")
_NUMBER = re.compile(r"[-+]?(\d+/\d+|(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)")


def corrected(text: str) -> str:
    """The file as OpenSpiel should be given it. Raises ValueError if it cannot be."""
    if text.lstrip().startswith("EFG"):
        return "".join(_corrected_nodes(text))
    if text.lstrip().startswith("NFG"):
        for payoff in text.rpartition("}")[2].rpartition('"')[2].split():
            if not _NUMBER.fullmatch(payoff):  # OpenSpiel would use the number before it
                raise ValueError(f"the payoff {payoff[:20]!r} is not a number such as -1.5 or 3/2")
    return text


def _corrected_nodes(text: str) -> Iterator[str]:
    """What cannot be read here is left for OpenSpiel to report."""
    if (node := _NODE.match(text)) is None:
        yield text
        return
    players, end = len(re.findall(_TEXT, node["list"])), node.end()
    yield node[0]
    depths = [0]  # of the nodes that are yet to come
    while depths and (node := _NODE.match(text, end)):
        depth, moves, end = depths.pop(), len(re.findall(_TEXT, node["list"])), node.end()
        if problem := _problem(node, players, depth):
            raise ValueError(f"line {text.count(chr(10), 0, node.start('list')) + 1}: {problem}")
        depths += [depth + 1] * moves
        yield f"{node['head']}{{{_with_distinct_labels(node['list'])}}}{node['outcome'] or ''}"
    yield text[end:]


def _problem(node: re.Match[str], players: int, depth: int) -> str | None:
    mover = _MOVER.match(node["head"])
    if mover and not (mover[1].isdecimal() and 1 <= int(mover[1]) <= players):
        return f"players are numbered from 1 to {players}, not {mover[1][:20]}"
    if int(node["outcome"] or 0):
        return "OpenSpiel ignores an outcome before the game's end; write 0, and add it to the final payoffs"
    return f"the game is more than {MAX_MOVES:,} moves deep" if depth > MAX_MOVES else None


def _with_distinct_labels(moves: str) -> str:
    """Gambit tells a node's moves apart by position. OpenSpiel goes by label, so it would lose repeats."""
    taken, uses = set(re.findall(_TEXT, moves)), Counter[str]()

    def distinct(found: re.Match[str]) -> str:
        uses[label := found[0]] += 1
        while uses[found[0]] > 1 and label in taken:
            label = f'{label[:-1]}#{uses[found[0]]}"'
        taken.add(label)
        return label

    return re.sub(_TEXT, distinct, moves)
