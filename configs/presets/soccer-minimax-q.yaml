# Minimax-Q on Littman's grid soccer
game: soccer
generations: 20
rounds: 20
jobs: 2
games_per_job: 2000
actors: 2
learner:
  name: minimax_q
league:
  rating_members: 4  # an exact match is slow where positions repeat
