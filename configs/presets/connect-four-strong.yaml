# AlphaZero on Connect Four at length: a wider perceptron, over counts of open lines and embedded n-tuples
game: connect_four
generations: 10
rounds: 50
jobs: 2
games_per_job: 512
actors: 2
league:
  mix: {self: 1}
  baselines: ["minimax:depth=4"]
  rating_games: 200
  rating_members: 4
lower_bound: {every: 0}
learner:
  name: alphazero
  network: {lines: 4, gravity: true, embedding: 2, hidden: [192], blocks: 2, layer_norm: false}
  simulations: 12
  value_scale: 1
  opening: 14
  quiet_opening: true
  value_lambda: 0.7
  window: 500_000
  reuse: 2
  batch_size: 2048
  learning_rate: {start: 6e-3, end: 1e-4, games: 512_000}
  average_rate: 0.05
