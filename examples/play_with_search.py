"""Plays an exported AlphaZero member with its search. It needs only numpy, onnxruntime and your rules.

    selfplay export runs/mine:simulations=200 --out player.onnx

    player = Player("player.onnx", MyRules())
    action = player.move(state)

The rules are plain ones: `turn`, `legal`, `play`, `payoffs`, `observe` and, with dice, `chance_outcomes`.
Any ONNX export of the game plays, with or without search. For a mixture, pass the `member` drawn for a game.
The search is Gumbel's (Danihelka et al. 2022), and follows actors/alphazero/tree.py step for step.
"""

import json
import math
import os
import time

import numpy as np

CHANCE, TERMINAL = -1, -3
CONSIDERED, C_VISIT = 16, 50
GOLDEN = 0x9E3779B9  # its multiples cover 32 bits evenly, so that a few rolls see most outcomes


class Player:
    def __init__(self, path, rules, member=0, seed=None):
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # one position at a time is too little to share out
        self.session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        self.manual = json.loads(self.session.get_modelmeta().custom_metadata_map["selfplay"])
        self.rules, self.member, self.rng = rules, member, np.random.default_rng(seed)
        own = self.manual["members"][member] if "members" in self.manual else self.manual
        self.settings = own.get("search")

    def move(self, state, played=0):
        """`played` counts the moves so far, chance's too. Only a game with `max_moves` needs it."""
        return int(self.rng.choice(self.manual["actions"], p=self.probabilities(state, played)))

    def probabilities(self, state, played=0):
        if not (self.settings and self.settings["simulations"]):
            legal = self.rules.legal(state, self.rules.turn(state))
            shares = self.run(["probabilities"], state, legal)[0].astype(float)
            return shares / shares.sum()
        root = self.search(state, played)
        temperature, noise = self.settings["temperature"], self.settings["noise"]
        scores = self.scores(root)
        if temperature:
            shares = softmax([score / temperature for score in scores])
        else:  # an untried move only if every tried one loses
            ranks = [(s > -math.inf, e.visits > 0, s) for s, e in zip(scores, root.edges, strict=True)]
            shares = np.arange(len(ranks)) == ranks.index(max(ranks))
        found = np.zeros(self.manual["actions"])
        found[[edge.move for edge in root.edges]] = (1 - noise) * np.array(shares) + noise / len(shares)
        return found

    def run(self, outputs, state, legal):
        mask = np.zeros((1, self.manual["actions"]), bool)
        mask[0, list(legal)] = True
        seen = np.array(self.rules.observe(state, self.rules.turn(state)), np.float32).reshape(1, -1)
        member = {"member": [self.member]} if "weights" in self.manual else {}
        return [rows[0] for rows in self.session.run(outputs, {"observation": seen, "legal": mask, **member})]

    def search(self, state, played):
        began, simulations, seconds = time.monotonic(), self.settings["simulations"], self.settings["seconds"]
        root = self.expand(Node(state, played, int(self.rng.integers(2**32))), try_wins=False)
        for done in range(simulations):
            elapsed = (time.monotonic() - began) / seconds if seconds and done else 0
            progress = max(done / simulations, elapsed)
            if root.proven or progress >= 1:
                break
            self.simulate(root, self.halve(root, progress))
        return root

    def simulate(self, node, edge):
        """Walk down to one new position, and back its value up."""
        path = []
        while True:
            path.append((node, edge))
            if new := edge.child is None:
                luck = next_luck(node, edge) if node.chance else node.luck  # sibling moves roll alike
                child = Node(self.rules.play(node.state, edge.move), node.played + 1, luck)
                edge.child = self.expand(child, self.settings["tries_wins"])
            node = edge.child
            if new and not node.chance:
                break
            edge = roll(node) if node.chance else self.select(node)
        for node, edge in reversed(path):
            edge.value = edge.child.value if edge.child.seat == node.seat else -edge.child.value
            edge.visits, edge.proven = edge.visits + 1, edge.child.proven
            edge.lost = self.settings["win_draw_loss"] and edge.proven and edge.value <= -1
            self.revise(node)

    def expand(self, node, try_wins):
        rules, state, turn = self.rules, node.state, self.rules.turn(node.state)
        if (payoff := self.result(state, node.played)) is not None:
            node.value, node.proven = payoff, True
        elif turn == CHANCE:
            outcomes = sorted(dict(rules.chance_outcomes(state)).items())
            node.chance, node.edges = True, [Edge(outcome, prob) for outcome, prob in outcomes if prob]
        else:
            node.seat, legal = turn, sorted(set(rules.legal(state, turn)))
            results = (self.result(rules.play(state, move), node.played + 1) for move in legal)
            if try_wins and 1 - 2 * turn in results:
                node.value, node.proven = 1.0, True
            else:
                logits, value = self.run(["logits", "value"], state, legal)
                if self.settings.get("intermediate_rewards"):  # the network's value is of what is yet to come
                    value += (1 - 2 * turn) * self.payoff(state) / self.settings["unit"]
                logits, node.value, node.raw = logits[legal].tolist(), float(value), float(value)
                node.edges = list(map(Edge, legal, softmax(logits), logits))
        return node

    def result(self, state, played):
        """The first seat's payoff, on the value's scale, or None if the game goes on."""
        if self.rules.turn(state) != TERMINAL:
            if played < (self.settings["max_moves"] or math.inf):
                return None
            if not self.settings["score_capped"]:
                return 0.0
        payoff = self.payoff(state)
        return float(np.sign(payoff)) if self.settings["win_draw_loss"] else payoff / self.settings["unit"]

    def payoff(self, state):
        """The first seat's, counted from an even split. Rewards along the way may not yet have their sum."""
        payoffs = np.ravel(self.rules.payoffs(state))
        unsettled = len(payoffs) == 2 and self.settings.get("intermediate_rewards")
        return float(payoffs[0] - (payoffs.sum() if unsettled else self.settings["payoff_sum"]) / 2)

    def halve(self, root, progress):
        """The least visited of the best moves, whose number halves down to two as `progress` goes to 1."""
        ranked = sorted(zip(self.scores(root), root.edges, strict=True), key=lambda pair: -pair[0])
        edges = [edge for _, edge in ranked if not edge.proven]
        considered = min(len(edges), CONSIDERED)
        tried = sum(edge.visits > 0 for edge in edges) >= considered  # none is dropped untried
        phase = int(progress * max((considered - 1).bit_length(), 1)) if tried else 0
        return min(edges[: ((considered - 1) >> phase) + 1], key=lambda edge: edge.visits)

    def select(self, node):
        """The move whose share of the visits is furthest behind the improved policy."""
        visits = 1 + sum(edge.visits for edge in node.edges if not edge.lost)
        pairs = zip(softmax(self.scores(node)), node.edges, strict=True)
        return max(((p - e.visits / visits, e) for p, e in pairs if not e.proven), key=lambda gap: gap[0])[1]

    def revise(self, node):
        node.proven = all(edge.proven for edge in node.edges)
        if node.chance:
            seen = [edge for edge in node.edges if edge.visits]
            node.value = sum(edge.prior * edge.value for edge in seen) / sum(edge.prior for edge in seen)
            return
        best = max((edge.value for edge in node.edges if edge.proven), default=-math.inf)
        node.proven |= self.settings["win_draw_loss"] and best >= 1
        seen = [edge for edge in node.edges if not edge.lost]
        mean = (node.raw + sum(e.visits * e.value for e in seen)) / (1 + sum(e.visits for e in seen))
        node.value = best if node.proven else max(mean, best)

    def scores(self, node):
        """The improved policy's logits. An untried move mixes the node's raw value with its siblings'."""
        if node.proven:  # of moves that all lose, the one that took longest to refute
            return [e.visits if e.proven and e.value == node.value else -math.inf for e in node.edges]
        seen = [edge for edge in node.edges if edge.visits and not edge.lost]
        visits = sum(edge.visits for edge in seen)
        mean = sum(edge.prior * edge.value for edge in seen) / (sum(edge.prior for edge in seen) + 1e-30)
        mixed = (node.raw + visits * mean) / (1 + visits)
        weight = (C_VISIT + max((edge.visits for edge in seen), default=0)) * self.settings["value_scale"]
        if self.settings["rescaled"]:
            values = [mixed, *(edge.value for edge in node.edges if edge.visits)]
            weight /= max(max(values) - min(values), 1e-6)
        return [
            -math.inf if e.lost else e.logit + weight * (e.value if e.visits else mixed) for e in node.edges
        ]


class Node:
    """Its values, and those of its edges, are for `seat`. `raw` is the network's."""

    def __init__(self, state, played, luck):
        self.state, self.played, self.luck, self.edges = state, played, luck, []
        self.seat, self.raw, self.value, self.chance, self.proven = 0, 0.0, 0.0, False, False


class Edge:
    def __init__(self, move, prior, logit=0.0):
        self.move, self.prior, self.logit, self.child = move, prior, logit, None
        self.visits, self.value, self.proven, self.lost = 0, 0.0, False, False


def roll(node):
    """An outcome that is not yet proven, by its probability."""
    edges = [edge for edge in node.edges if not edge.proven]
    bounds = np.cumsum([edge.prior for edge in edges])
    share = (node.luck + sum(edge.visits for edge in node.edges) * GOLDEN) % 2**32 / 2**32
    return edges[np.searchsorted(bounds, share * bounds[-1])]


def next_luck(node, edge):
    """Scrambled, so that the next roll does not follow from this one."""
    return (((node.luck ^ node.luck >> 15) + node.edges.index(edge) + 1) * 0x2C1B3C6D >> 16) % 2**32


def softmax(scores):
    top = max(scores)
    weights = [math.exp(score - top) for score in scores]
    total = sum(weights)
    return [weight / total for weight in weights]
