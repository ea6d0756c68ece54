# Neural fictitious self-play on Kuhn poker
game: kuhn_poker
generations: 20
rounds: 50
jobs: 2
games_per_job: 4096
actors: 2
learner:
  name: nfsp
  anticipation: 6
  response_steps: 4
