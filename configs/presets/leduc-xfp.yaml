# Full-width fictitious play on Leduc poker, the exact reference for fictitious self-play
game: leduc_poker
generations: 25
rounds: 800
actors: 0
learner:
  name: xfp
