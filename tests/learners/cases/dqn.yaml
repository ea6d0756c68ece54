- game: mnk:rows=2,columns=3,k=3
  rounds: 20
  games: 128
  reaches: 0.0
  settings: {exploration: {shape: softmax, sharpness: 0.3}, learning_rate: 0.003, batch_size: 64, target_steps: 10}
