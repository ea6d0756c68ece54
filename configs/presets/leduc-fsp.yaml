# Fictitious self-play with tables on Leduc poker
game: leduc_poker
generations: 30
rounds: 40
jobs: 2
games_per_job: 4096
actors: 2
learner:
  name: fsp
