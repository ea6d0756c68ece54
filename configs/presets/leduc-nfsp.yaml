# Neural fictitious self-play on Leduc poker
game: leduc_poker
generations: 30
rounds: 70
jobs: 2
games_per_job: 4096
actors: 2
learner:
  name: nfsp
