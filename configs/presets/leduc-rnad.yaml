# Regularised Nash dynamics on Leduc poker, measured by its last iterate
game: leduc_poker
generations: 20
rounds: 280
jobs: 2
games_per_job: 8192
actors: 2
learner:
  name: rnad
  learning_rate: {start: 3e-3, end: 2e-5, games: 92_000_000, shape: exponential}
  value_rate: {start: 4e-3, end: 5e-4, games: 92_000_000, shape: exponential}
  period: {start: 50, end: 500, games: 92_000_000, shape: exponential}
  barrier: {start: 0.003, end: 0.0008, games: 92_000_000, shape: exponential}
  exploration: 0.5
