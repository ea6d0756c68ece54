# AlphaZero on a dice game that is small enough to measure exactly: selfplay train examples/pig.yaml
game: pig.py:Pig
generations: 5
rounds: 6
jobs: 1
games_per_job: 1024
league: {mix: {self: 1}, baselines: [random]}
learner:
  name: alphazero
  network: {hidden: [64], blocks: 1}
  bfloat16: false  # a network this small is quicker without
  value_lambda: 1  # a search favours moves whose dice fell well, so its own values run high
  reuse: 2
  window: 1_000_000
  learning_rate: {start: 4e-3, end: 1e-4, games: 30_720}
