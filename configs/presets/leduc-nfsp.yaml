# Neural fictitious self-play on Leduc poker
game: leduc_poker
generations: 20
rounds: 50
jobs: 2
games_per_job: 8192
actors: 2
learner:
  name: nfsp
  anticipation: 16
  average_steps: 1
  average_rate: {games: 10_000_000}
