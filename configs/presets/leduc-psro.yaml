# PSRO with exact responses on Leduc poker
game: leduc_poker
generations: 21
rounds: 20
actors: 0
learner:
  name: psro
  response: exact
