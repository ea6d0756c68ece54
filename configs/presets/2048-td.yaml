# Afterstate 6-tuples for 2048, by TD(λ) with temporal coherence
game: 2048
generations: 2
rounds: 80
jobs: 12
games_per_job: 25
learner:
  name: td
  exploration: 0  # the new tiles give variety enough
  tuples: [[0, 1, 2, 3, 4, 5], [4, 5, 6, 7, 8, 9], [0, 1, 2, 4, 5, 6], [4, 5, 6, 8, 9, 10]]
  cell_kinds: 13  # larger tiles count as 4,096, which cuts the weights from 268 MB to 77 MB
  # These two lead it to keep its largest tile in a corner, and not on an edge.
  ties: first
  td_lambda: {start: 0.9, end: 0.5, games: 6000}
  step_size: {start: 1, end: 0.25, games: 48_000}
league:
  rating_games: 2000
