# Magnetic mirror descent on phantom tic-tac-toe, with exact exploitability in every generation
game: phantom_tic_tac_toe
generations: 5
rounds: 120
jobs: 2
games_per_job: 2048
actors: 2
league:
  mix: {self: 1}
  rating_lag: 1
learner:
  name: ppo
  network: {hidden: [128, 128]}
  lag: 0
  epochs: 1
  batch_size: 2048
  momentum: 0
  gae_lambda: 0.7
  learning_rate: {start: 2e-3, end: 0, games: 2_460_000}
  entropy: {start: 0.1, end: 0.03, games: 2_460_000, shape: exponential}
  kl: 0.2
  anchor_rate: 0.1
