- {game: tic_tac_toe, rounds: 40, games: 4096, reaches: 0.1}
- game: mnk:rows=2,columns=3,k=3
  rounds: 20
  games: 512
  reaches: 0.0
  settings: {exploration: {shape: inverse, start: 1, decay: 0.01}, rewards: {win: 20, draw: 10, loss: 0}}
