- {game: "connect_four:rows=3,columns=3,k=3", rounds: 20, games: 1024, reaches: 0, settings: {exploration: 0.4, off_policy: true}}
- {game: mnk, rounds: 12, games: 1024, reaches: 0.3, settings: {function: ntuples, exploration: 0.3}}
- game: "connect_four:rows=3,columns=3,k=3"
  rounds: 20
  games: 512
  reaches: 0
  settings: {function: network, learning_rate: 0.003, exploration: 0.4, off_policy: true}
- game: tic_tac_toe
  rounds: 20
  games: 2048
  reaches: 0.3
  settings: {td_lambda: 1, rewards: {win: 1, draw: 0.5, loss: 0}, exploration: {shape: softmax, sharpness: 3}}
