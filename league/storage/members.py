"""A member's file: an immutable player, with all that is needed to load it alone."""

from dataclasses import asdict, dataclass

from actors.players.frozen import Frozen
from games.identity import Identity
from league.storage.formats import Damaged, pack_tensors, unpack_tensors


@dataclass(frozen=True)
class MemberFile:
    name: str
    frozen: Frozen
    game: Identity
    node_budget: int | None  # as it was trained with

    @property
    def is_mixture(self) -> bool:
        return self.frozen.kind == "member-mixture"

    def pack(self) -> bytes:
        header = {
            "name": self.name,
            "kind": self.frozen.kind,
            "settings": self.frozen.settings,
            "game": asdict(self.game),
            "node_budget": self.node_budget,
        }
        return pack_tensors(header, self.frozen.tensors)

    @staticmethod
    def unpack(data: bytes, path: str) -> "MemberFile":
        header, tensors = unpack_tensors(data, path)
        if "kind" not in header:
            raise Damaged(path, "it holds a learner's state, not a member")
        frozen = Frozen(header["kind"], header["settings"], tensors)
        return MemberFile(header["name"], frozen, Identity(**header["game"]), header["node_budget"])
