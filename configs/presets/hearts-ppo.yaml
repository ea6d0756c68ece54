# PPO on OpenSpiel's Hearts, a game of four players. It needs the openspiel extra
game: openspiel:hearts
generations: 6
rounds: 64
jobs: 2
games_per_job: 32  # one game's observations take 1.3 MB
league:
  baselines: [random]
  mix: {self: 1}
  rating_games: 800
  rating_members: 0
learner:
  name: ppo
  network: {hidden: [64]}
  epochs: 1
  learning_rate: {start: 2e-3, end: 5e-4, games: 24_576}
  value_rate: 1e-3
  entropy: 0.002
lower_bound: {every: 0}
