# Afterstate n-tuples for 2048, by TD(0.5) with temporal coherence
game: 2048
generations: 5
rounds: 24
jobs: 2
games_per_job: 125
learner:
  name: td
  exploration: 0  # the new tiles give variety enough
  step_size: 1
