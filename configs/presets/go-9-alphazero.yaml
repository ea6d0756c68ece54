# AlphaZero on 9×9 Go: seven convolutions over the stones and their liberties, which also predict ownership
game: go:size=9
generations: 10
rounds: 18
jobs: 2
games_per_job: 64
actors: 2
league:
  mix: {self: 1}
  baselines: [random]
  simulations: 4
  rating_games: 32
  rating_members: 2
lower_bound: {every: 0}
learner:
  name: alphazero
  network: {channels: 32, conv_blocks: 3, pooling: true, cell_heads: true, hidden: [32], blocks: 0, layer_norm: false}
  simulations: 8
  value_scale: 0.5
  member_value_scale: 0.5
  opening: 6
  value_lambda: 0.93
  window: 120_000
  reuse: 3
  batch_size: 512
  learning_rate: {start: 6e-3, end: 2e-4, games: 23_040}
  average_rate: 0.1
