# A league on Connect Four: PPO as the main agent, a main exploiter and a league exploiter
game: connect_four
generations: 12
rounds: 25
jobs: 4
games_per_job: 128
league:
  baselines: [random, "minimax:depth=2"]
  mix: {self: 0.5, past: 0.45, baselines: 0.05}
  matchmaking: prioritised
  rating_games: 200
learner:
  name: ppo
  network: {hidden: [128, 128]}
  epochs: 1
  batch_size: 512
  learning_rate: 2e-3
  entropy: 0.03
agents:
  hunter: {role: main_exploiter, jobs: 1, games_per_job: 256}
  scout: {role: league_exploiter, jobs: 2}
lower_bound: {every: 12, games: 30_000}
