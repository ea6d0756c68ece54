# Monte Carlo CFR with outcome sampling on Leduc poker
game: leduc_poker
generations: 10
rounds: 120
jobs: 2
games_per_job: 6144
actors: 2
learner: mccfr
