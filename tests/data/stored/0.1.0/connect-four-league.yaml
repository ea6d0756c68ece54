# A league on Connect Four: PPO as the main agent, a main exploiter and a league exploiter
game: connect_four
generations: 10
rounds: 10
jobs: 4
games_per_job: 128
league:
  baselines: [random, "minimax:depth=2"]
  mix: {self: 0.5, past: 0.45, baselines: 0.05}
  matchmaking: prioritised
  rating_games: 100
learner:
  name: ppo
  network: {lines: 4, gravity: true, hidden: [64]}
  epochs: 1
  batch_size: 512
  learning_rate: 2e-3
  entropy: 0.03
agents:
  hunter: {role: main_exploiter, start: main, jobs: 1, games_per_job: 256, timeout: 5120}
  scout: {role: league_exploiter, start: main, jobs: 2, timeout: 7680}
lower_bound: {games: 15_360, scoring_games: 4000}
