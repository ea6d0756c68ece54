# A league on Leduc poker: a lightly regularised network, whose members are mixed to withstand two tables
game: leduc_poker
generations: 50
rounds: 60
jobs: 1
games_per_job: 12_000
league:
  mix: {self: 1}
  nash_members: main
  nash_candidates: 128
  rating_members: 8
learner:
  name: ppo
  lag: 0
  epochs: 1
  momentum: 0
  gae_lambda: 0.3
  learning_rate: {start: 2.5e-3, end: 0, games: 31_000_000}
  value_rate: 3e-3
  entropy: {start: 0.004, end: 0.0005, games: 31_000_000, shape: exponential}
  barrier: {start: 0.008, end: 0.002, games: 31_000_000, shape: exponential}
  kl: 0.1
  anchor_rate: 0.015
agents:
  hunter:
    role: nash_exploiter
    learner: {name: q_learning, exploration: 0.3, step_decay: 0.9, step_size: 1e-5}
    games_per_job: 3500
    timeout: 420_000
  scout:
    role: nash_exploiter
    learner: {name: q_learning, exploration: 0.3, step_decay: 0.9}
    games_per_job: 500
    timeout: 60_000
    reset: false
