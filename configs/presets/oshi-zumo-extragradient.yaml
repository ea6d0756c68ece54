# Extra-gradient REINFORCE with tables on oshi-zumo, measured by its last iterate
game: oshi_zumo:coins=6,size=2
generations: 10
rounds: 24
jobs: 2
games_per_job: 4096
actors: 2
learner:
  name: reinforce
  method: extragradient
  visit_power: 0.25
  step_size: {start: 0.4, end: 0.04, games: 1_900_000, shape: exponential}
  exploration: {start: 0.2, end: 0.005, games: 1_900_000, shape: exponential}
