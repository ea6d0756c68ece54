# AlphaZero on Connect Four for a cluster of 68 CPUs: connect-four-alphazero with more games and a deeper search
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
  network: {lines: 4, gravity: true, hidden: [128], blocks: 2, layer_norm: false}
  shards: 4
  simulations: 320
  value_scale: 0.3
  opening: 20
  quiet_opening: true
  value_lambda: 0.8
  value_weight: 2
  window: 2_000_000
  reuse: 4
  batch_size: 1024
  learning_rate: {start: 8e-3, end: 2e-4, games: 2_048_000}
  average_rate: 0.05
