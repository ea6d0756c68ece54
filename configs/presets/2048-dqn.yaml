# Deep Q-learning on 2048, to several times the score of random play
game: "2048"
generations: 16
rounds: 3
jobs: 2
games_per_job: 64
learner:
  name: dqn
  network: {hidden: [128, 128]}
  exploration: {start: 0.3, end: 0.01, games: 1000, shape: exponential}
  learning_rate: {start: 1e-3, end: 2e-4, games: 6144}
  rewards: {log2: true}
  unit: 5
  discount: 0.9
  replay: 50_000
  target_steps: 20
