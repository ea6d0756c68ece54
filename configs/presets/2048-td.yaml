# Afterstate n-tuples for 2048, by TD(0.5) with temporal coherence
game: 2048
generations: 6
rounds: 12
jobs: 2
games_per_job: 125
learner:
  name: td
  exploration: 0  # the new tiles give variety enough
league:
  rating_games: 400
