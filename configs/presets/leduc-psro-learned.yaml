# PSRO on Leduc poker, with responses and payoffs learned from sampled games
game: leduc_poker
generations: 20
rounds: 14
jobs: 4
games_per_job: 50000
actors: 2
learner:
  name: psro
  response: learned
