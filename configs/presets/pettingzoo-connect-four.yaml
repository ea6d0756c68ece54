# PPO on PettingZoo's own Connect Four. It needs the pettingzoo extra
game: pettingzoo:classic.connect_four_v3
generations: 8
rounds: 40
jobs: 2
games_per_job: 128
league:
  mix: {self: 0.7, past: 0.3}
  baselines: [random]
  rating_games: 200
  opening_moves: 4  # of rating games, which would otherwise repeat
learner:
  name: ppo
  network: {hidden: [128, 128]}
  batch_size: 512
  gae_lambda: 0.7
  learning_rate: {start: 3e-3, end: 2e-4, games: 81_920}
  value_rate: 2e-3
  entropy: {start: 0.05, end: 0.005, games: 81_920}
