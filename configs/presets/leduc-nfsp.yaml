# Neural fictitious self-play on Leduc poker
game: leduc_poker
generations: 25
rounds: 50
jobs: 2
games_per_job: 4096
actors: 2
learner:
  name: nfsp
  anticipation: 16
  average_steps: 1
