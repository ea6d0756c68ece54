- {game: leduc_poker, rounds: 120, games: 2048, reaches: 0.6}
- {game: kuhn_poker, rounds: 150, games: 1024, reaches: 0.05, settings: {batch_size: 8}}
- game: kuhn_poker
  rounds: 400
  games: 1024
  reaches: 0.12
  settings: {network: {hidden: 32}, buffers: {always: true, replay: 2000, reuse: 1}}
