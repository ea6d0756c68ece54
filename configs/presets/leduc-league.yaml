# A league on Leduc poker: a network as the main agent, and two tables that exploit it
game: leduc_poker
generations: 20
rounds: 30
jobs: 4
games_per_job: 2048
league:
  mix: {self: 0.5, past: 0.5}
  matchmaking: prioritised
learner:
  name: ppo
  lag: 0
  epochs: 1
  momentum: 0
  gae_lambda: 0.5
  learning_rate: {start: 3e-3, end: 2e-4, games: 4_900_000, shape: exponential}
  value_rate: 2e-3
  entropy: {start: 0.01, end: 0.003, games: 4_900_000, shape: exponential}
  barrier: {start: 0.015, end: 0.005, games: 4_900_000, shape: exponential}
  kl: 0.1
  anchor_rate: 0.04
agents:
  hunter: {role: main_exploiter, learner: q_learning, jobs: 1, games_per_job: 4096}
  scout: {role: league_exploiter, learner: q_learning, jobs: 2}
