- {game: tic_tac_toe, rounds: 40, games: 256, reaches: 0.45, settings: {batch_size: 256, learning_rate: 0.003}}
- game: leduc_poker
  rounds: 80
  games: 1024
  reaches: 0.7
  settings: {epochs: 1, momentum: 0, barrier: 0.015, kl: 0.1, anchor_rate: 0.03}
