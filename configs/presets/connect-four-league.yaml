# A league on Connect Four: AlphaZero as the main agent, and two exploiters that start from it
game: connect_four
generations: 10
rounds: 7
jobs: 2
games_per_job: 768
league:
  baselines: [random, "minimax:depth=2"]
  mix: {self: 0.8, past: 0.2}
  matchmaking: unbeaten
  rating_members: 4
learner:
  name: alphazero
  network: {lines: 4, gravity: true, embedding: 2, hidden: [128], blocks: 1, layer_norm: false}
  simulations: 8
  value_scale: 1
  opening: 10
  quiet_opening: true
  value_lambda: 0.7
  window: 300_000
  reuse: 2
  batch_size: 1024
  learning_rate: {start: 8e-3, end: 2e-4, games: 107_000}
agents:
  hunter:
    role: main_exploiter
    start: main
    learner: {learning_rate: 5e-4, batch_size: 256}
    jobs: 1
    games_per_job: 110
    timeout: 1540
  scout:
    role: league_exploiter
    start: main
    learner: {learning_rate: 5e-4, batch_size: 256}
    mix: {past: 1}
    jobs: 1
    games_per_job: 110
    timeout: 2310
lower_bound: {games: 3072, scoring_games: 1000}
