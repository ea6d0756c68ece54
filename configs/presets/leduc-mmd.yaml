# Magnetic mirror descent with a network on Leduc poker, measured by its last iterate
game: leduc_poker
generations: 20
rounds: 80
jobs: 2
games_per_job: 8192
actors: 2
league:
  mix: {self: 1}
learner:
  name: ppo
  lag: 0
  epochs: 1
  momentum: 0
  gae_lambda: 0.5
  learning_rate: {start: 2e-3, end: 3e-5, games: 26_000_000, shape: exponential}
  value_rate: 2e-3
  entropy: {start: 0.006, end: 0.001, games: 26_000_000, shape: exponential}
  barrier: {start: 0.015, end: 0.004, games: 26_000_000, shape: exponential}
  kl: 0.1
  anchor_rate: 0.04
