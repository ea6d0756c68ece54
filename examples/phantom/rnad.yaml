# Regularised Nash dynamics, with the games and the network of phantom-tic-tac-toe-mmd
game: phantom_tic_tac_toe
generations: 5
rounds: 120
jobs: 2
games_per_job: 2048
learner:
  name: rnad
  network: {hidden: [128, 128]}
  learning_rate: {start: 2e-3, end: 0, games: 2_460_000}
  value_rate: 2e-3
  eta: 0.2
  period: {start: 40, end: 160, games: 2_460_000}
  target_rate: 0.1
  barrier: 0.01
  exploration: 0.2
  trace: 0.7
