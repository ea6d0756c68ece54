# Neural fictitious self-play on Leduc poker
game: leduc_poker
generations: 20
rounds: 100
jobs: 2
games_per_job: 16_384
actors: 2
learner:
  name: nfsp
  anticipation: 16
  average_steps: 2
  average_rate: {start: 1e-2, end: 5e-4, games: 65_000_000}
