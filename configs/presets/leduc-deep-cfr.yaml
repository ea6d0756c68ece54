# Deep CFR with a learned baseline on Leduc poker, in a million games
game: leduc_poker
generations: 10
rounds: 100
jobs: 2
games_per_job: 500
actors: 2
learner:
  name: deep_cfr
  learning_rate: {start: 8e-3, end: 2e-3, games: 1_000_000, shape: exponential}
