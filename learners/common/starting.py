"""Checks on the member that a learner is asked to start from."""

from actors.networks.architecture import Architecture
from actors.networks.policy import NetworkPolicy
from actors.players.frozen import Storable
from games.errors import UserError
from games.game import Array

_LONG = {"module": "another module", "tuples": "another embedding of n-tuples"}  # to spell out


def wrong_kind(member: Storable, wanted: str) -> UserError:
    return UserError(f"this learner starts from {wanted}, and that member is a {member.freeze().kind}")


def weights_of(member: Storable, own: NetworkPolicy) -> dict[str, Array]:
    """The member's weights, if it is a network of the same shape and meaning as the learner's `own`."""
    meanings = {True: "a network of action values", False: "a policy network"}
    if not isinstance(member, NetworkPolicy):
        raise wrong_kind(member, meanings[own.greedy])
    if member.greedy != own.greedy:
        raise UserError(
            f"this learner starts from {meanings[own.greedy]}, and that member is {meanings[member.greedy]}"
        )
    check_architecture(member.architecture, own.architecture)
    return member.weights


def check_architecture(member: Architecture, own: Architecture) -> None:
    theirs, ours = member.to_json(), own.to_json()
    differences = [
        _LONG.get(name) or f"{name} {theirs.get(name)}, not {ours.get(name)}"
        for name in theirs | ours
        if theirs.get(name) != ours.get(name)
    ]
    if differences:
        raise UserError(
            f"that member's network has {' and '.join(differences)}; set learner.network as it was in its run"
        )
