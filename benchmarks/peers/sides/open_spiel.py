"""OpenSpiel: its PyTorch NFSP and Python XFP, and its C++ MCCFR, CFR+, exploitability and playouts."""

import time

import pyspiel

from benchmarks.peers.sides import fastest, timed

# What OpenSpiel's two examples set. The rest is left to the agent's defaults, there as here.
_NFSP = {
    "hidden_layers_sizes": [128],
    "reservoir_buffer_capacity": 2_000_000,
    "replay_buffer_capacity": 200_000,
    "anticipatory_param": 0.1,
    "epsilon_start": 0.06,
    "epsilon_end": 0.001,
}
_NFSP_BY_GAME = {
    "kuhn_poker": {"epsilon_decay_duration": 3_000_000},
    "leduc_poker": {
        "epsilon_decay_duration": 20_000_000,
        "update_target_network_every": 19_200,
        "discount_factor": 1.0,
        "loss_str": "mse",
    },
}
_MCCFR_STRIDE = 100_000  # iterations between measurements; each plays a game for either seat


def nfsp(game: str, seconds: float, launched: float) -> dict:
    """Train until `seconds` after the launch, and only then measure."""
    from open_spiel.python import policy, rl_environment
    from open_spiel.python.algorithms.exploitability import exploitability as measure
    from open_spiel.python.pytorch.nfsp import MODE, NFSP

    table = rl_environment.Environment(game)
    table.seed(0)
    sizes = table.observation_spec()["info_state"][0], table.action_spec()["num_actions"]
    agents = [NFSP(seat, *sizes, **_NFSP, **_NFSP_BY_GAME[game]) for seat in (0, 1)]
    games, began = 0, time.process_time()
    while not games or time.time() < launched + seconds:
        step = table.reset()
        while not step.last():
            step = table.step([agents[step.current_player()].step(step).action])
        for agent in agents:
            agent.step(step)
        games += 1
    rate = games / (time.process_time() - began)

    average = policy.TabularPolicy(table.game)
    for row, state in enumerate(average.states):
        table.set_state(state)
        agent = agents[state.current_player()]
        with agent.temp_mode_as(MODE.AVERAGE_POLICY):
            average.action_probability_array[row] = agent.step(table.get_time_step(), True).probs
    return {"rate": rate, "games": games, "exploitability": measure(table.game, average)}


def mccfr(goal: float, seconds: float) -> dict:
    """Outcome sampling on Leduc, to the goal or for `seconds`. The clock stops while it is measured."""
    game = pyspiel.load_game("leduc_poker")
    solver, games, spent = pyspiel.OutcomeSamplingMCCFRSolver(game, seed=0), 0, time.process_time()
    while True:
        began = time.process_time()
        for _ in range(_MCCFR_STRIDE):
            solver.run_iteration()
        spent += time.process_time() - began
        games += 2 * _MCCFR_STRIDE
        reached = pyspiel.nash_conv(game, solver.average_policy(), True) / 2
        if reached <= goal or spent >= seconds:
            return {"seconds": spent, "games": games, "exploitability": reached}


def exploitability(game: str, seconds: float) -> dict:
    """Of uniform play. Responders that keep their trees take half the time of `pyspiel.exploitability`."""
    rules = pyspiel.load_game(game)
    uniform, start = pyspiel.UniformRandomPolicy(rules), rules.new_initial_state()
    set_up, responders = timed(lambda: [pyspiel.TabularBestResponse(rules, seat, uniform) for seat in (0, 1)])

    def measure() -> float:
        for responder in responders:
            responder.set_policy(uniform)  # which makes it forget its answers
        return sum(responder.value_from_state(start) for responder in responders) / 2

    taken, value = fastest(measure, seconds)
    return {"seconds": taken, "set_up": set_up, "exploitability": value}


def xfp(iterations: int) -> dict:
    from open_spiel.python.algorithms.exploitability import exploitability as measure
    from open_spiel.python.algorithms.fictitious_play import XFPSolver

    game = pyspiel.load_game("leduc_poker")
    solver = XFPSolver(game)
    taken = min(timed(solver.iteration)[0] for _ in range(iterations))
    return {"seconds": taken, "exploitability": measure(game, solver.average_policy())}


def cfr_plus(iterations: int, seconds: float) -> dict:
    game = pyspiel.load_game("leduc_poker")
    solver = pyspiel.CFRPlusSolver(game)
    for _ in range(iterations):
        solver.evaluate_and_update_policy()
    last = pyspiel.exploitability(game, solver.current_policy())
    return {"seconds": fastest(solver.evaluate_and_update_policy, seconds)[0], "last_iterate": last}


def playouts(game: str, games: int, seconds: float) -> dict:
    """Its random-rollout evaluator, which Python can reach only through a search of one simulation.

    That plays every game in C++, and gives only their mean, so the error is that of payoffs of ±1.
    """
    rules, evaluator = pyspiel.load_game(game), pyspiel.RandomRolloutEvaluator(games, seed=0)
    bot = pyspiel.MCTSBot(rules, evaluator, 2, 1, max_memory_mb=100, solve=False, seed=0, verbose=False)
    taken, root = fastest(lambda: bot.mcts_search(rules.new_initial_state()), seconds)
    assert root.explore_count == 1 and not root.children
    return {"rate": games / taken, "payoff": root.total_reward, "error": games**-0.5}
