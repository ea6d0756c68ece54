# AlphaZero on Connect Four for a cluster of 72 CPUs: the network of connect-four-strong, with a deep search
game: connect_four
generations: 25
rounds: 10
jobs: 64
games_per_job: 128
lag: 2
actors: "16:64"
league:
  mix: {self: 1}
  baselines: ["minimax:depth=4"]
  rating_members: 4
  rating_lag: 1
lower_bound: {every: 0}
learner:
  name: alphazero
  network: {lines: 4, gravity: true, embedding: 2, hidden: [192], blocks: 2, layer_norm: false}
  shards: 8
  simulations: 200
  value_scale: 1
  opening: 14
  quiet_opening: true
  value_lambda: 0.7
  window: 2_000_000
  reuse: 2
  batch_size: 2048
  learning_rate: {start: 6e-3, end: 1e-4, games: 2_048_000}
  average_rate: 0.05
