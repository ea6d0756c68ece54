- {game: "oshi_zumo:coins=4,size=1", rounds: 200, games: 1024, reaches: 0.06}
- {game: "oshi_zumo:coins=4,size=1", rounds: 100, games: 1024, reaches: 0.1, settings: {method: alternating}}
- game: "oshi_zumo:coins=4,size=1"
  rounds: 100
  games: 512
  reaches: 0.15
  settings: {network: {hidden: [32]}, entropy: 0.05}
