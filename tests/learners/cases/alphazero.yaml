- game: "connect_four:rows=3,columns=3,k=3"
  rounds: 15
  games: 128
  reaches: 0
  settings:
    network: {hidden: 64, blocks: 1, layer_norm: false}
    simulations: 16
    opening: 7
    window: 4000
    batch_size: 256
    learning_rate: 0.02
    average_rate: 0.2
