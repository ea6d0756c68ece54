# The agent of phantom-tic-tac-toe-mmd, which gives a quarter of its games to an exploiter of the Nash mixture
game: phantom_tic_tac_toe
generations: 5
rounds: 120
jobs: 2
games_per_job: 1536
league:
  mix: {self: 1}
learner:
  name: ppo
  network: {hidden: [128, 128]}
  lag: 0
  epochs: 1
  batch_size: 2048
  momentum: 0
  gae_lambda: 0.7
  learning_rate: {start: 2e-3, end: 0, games: 1_845_000}
  entropy: {start: 0.1, end: 0.03, games: 1_845_000, shape: exponential}
  kl: 0.2
  anchor_rate: 0.1
agents:
  hunter:
    role: nash_exploiter
    start: main
    learner: {learning_rate: 1e-3, entropy: 0.01, kl: 0}
    games_per_job: 512
    timeout: 1
