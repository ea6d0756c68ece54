# Afterstate n-tuples for 2048, by TD(0.5) with temporal coherence
game: 2048
generations: 4
rounds: 40
jobs: 8
games_per_job: 25
learner:
  name: td
  exploration: 0  # the new tiles give variety enough
  step_size: {start: 1, end: 0.1, games: 48_000}
league:
  rating_games: 1000
