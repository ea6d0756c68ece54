- {game: "oshi_zumo:coins=4,size=1", rounds: 40, games: 512, reaches: 0.2, settings: {batch_size: 8, entropy: 0.1}}
- game: leduc_poker
  rounds: 80
  games: 1024
  reaches: 0.7
  settings: {epochs: 1, momentum: 0, barrier: 0.015, kl: 0.1, anchor_rate: 0.03}
