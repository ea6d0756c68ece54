# A table of afterstates, by TD(λ) against itself, its past and minimax, until it never loses
game: tic_tac_toe
generations: 12
rounds: 10
jobs: 4
games_per_job: 1000
learner:
  name: td
  exploration: {start: 0.6, end: 0.3, games: 400000}
  off_policy: true
