# PSRO with exact responses on Leduc poker
game: leduc_poker
generations: 20
rounds: 32
actors: 0
learner:
  name: psro
  response: exact
