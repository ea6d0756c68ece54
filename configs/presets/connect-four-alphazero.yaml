# AlphaZero on Connect Four: a residual perceptron over counts of open lines, taught by Gumbel search
game: connect_four
generations: 10
rounds: 8
jobs: 2
games_per_job: 512
actors: 2
league:
  mix: {self: 1}
  baselines: ["minimax:depth=2"]
  rating_games: 200
  rating_members: 4
learner:
  name: alphazero
  network: {lines: 4, gravity: true, hidden: [128], blocks: 2, layer_norm: false}
  simulations: 32
  value_scale: 0.3
  opening: 20
  quiet_opening: true
  value_lambda: 0.8
  value_weight: 2
  window: 400_000
  reuse: 4
  batch_size: 1024
  learning_rate: {start: 8e-3, end: 1e-3, games: 80_000}
  average_rate: 0.05
