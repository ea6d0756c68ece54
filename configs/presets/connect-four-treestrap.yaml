# TreeStrap: n-tuples learn every node of a two-move search in self-play, and members search four moves
game: connect_four
generations: 6
rounds: 10
jobs: 2
games_per_job: 250
learner:
  name: bootstrap
  depth: 2
  member_depth: 4
league:
  mix: {self: 1}
  rating_members: 2
