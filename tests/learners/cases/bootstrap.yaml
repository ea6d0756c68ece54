- {game: tic_tac_toe, rounds: 20, games: 512, reaches: 0, settings: {exploration: 0.6, step_size: 1, coherence: false}}
- game: "connect_four:rows=3,columns=3,k=3"
  rounds: 12
  games: 512
  reaches: 0
  settings: {targets: td_root, exploration: 0.6, step_size: 1, coherence: false}
- game: "connect_four:rows=3,columns=3,k=3"
  rounds: 16
  games: 1024
  reaches: 0
  settings: {targets: td_leaf, depth: 1, exploration: 0.6, step_size: 1, coherence: false}
