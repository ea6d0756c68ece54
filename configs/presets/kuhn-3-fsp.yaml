# Fictitious self-play with tables on three-player Kuhn poker
game: kuhn_poker:players=3
generations: 20
rounds: 40
jobs: 2
games_per_job: 4096
actors: 2
learner:
  name: fsp
