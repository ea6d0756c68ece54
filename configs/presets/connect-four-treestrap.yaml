# TreeStrap: n-tuples learn every node of a two-move search in self-play. The baselines only rate them
game: connect_four
generations: 5
rounds: 30
jobs: 2
games_per_job: 400
learner:
  name: bootstrap
  depth: 2
  member_depth: 4
  step_size: {start: 2, end: 0.3, games: 120000}
league:
  baselines: ["minimax:depth=2", "minimax:depth=4"]
  mix: {self: 1}
  rating_members: 2
