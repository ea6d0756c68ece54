# Magnetic mirror descent on OpenSpiel's phantom tic-tac-toe, which is too large to compile
game: openspiel:phantom_ttt
node_budget: 0
generations: 8
rounds: 20
jobs: 2
games_per_job: 256
actors: 2
league:
  mix: {self: 1}
  rating_games: 200
learner:
  name: ppo
  network: {hidden: [128, 128]}
  learning_rate: {start: 3e-3, end: 5e-4, games: 80_000, shape: exponential}
  batch_size: 512
  clip: 0.1
  entropy: 0.05
  kl: 0.05
