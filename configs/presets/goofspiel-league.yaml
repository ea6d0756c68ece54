# A league on goofspiel with five cards: PPO as the main agent, and a table that exploits the Nash mixture
game: goofspiel:cards=5
generations: 120
rounds: 8
jobs: 4
games_per_job: 3072
league:
  mix: {self: 0.5, past: 0.5}
  matchmaking: unbeaten
  nash_candidates: 96
learner:
  name: ppo
  epochs: 1
agents:
  hunter:
    role: nash_exploiter
    learner: {name: q_learning, exploration: {start: 0.6, end: 0.1, games: 32_768}}
    jobs: 1
    games_per_job: 4096
    timeout: 32_768
