# AlphaZero on Othello: a residual perceptron over the discs and both sides' legal moves
game: othello
generations: 10
rounds: 15
jobs: 2
games_per_job: 512
actors: 2
league:
  mix: {self: 1}
  baselines: [random]
  simulations: 16
  rating_games: 100
  rating_members: 2
lower_bound: {every: 0}
learner:
  name: alphazero
  network: {hidden: [384], blocks: 2, layer_norm: false}
  simulations: 12
  opening: 8
  value_lambda: 0.9
  window: 400_000
  reuse: 2
  batch_size: 4096
  learning_rate: {start: 8e-3, end: 2e-4, games: 153_600}
  average_rate: 0.1
