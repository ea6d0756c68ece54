# Q-learning against its own past and minimax, until it never loses
game: tic_tac_toe
generations: 20
rounds: 10
jobs: 4
games_per_job: 1500
learner:
  name: q_learning
