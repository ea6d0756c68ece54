# Neural fictitious self-play, with the games and the network of phantom-tic-tac-toe-mmd
game: phantom_tic_tac_toe
generations: 5
rounds: 120
jobs: 2
games_per_job: 2048
learner:
  name: nfsp
  network: {hidden: [128, 128]}
  buffers:
    anticipation: 0.2
    batch_size: 1024
    reuse: 1
    target_steps: 25
    response_rate: 2e-3
    average_rate: {start: 2e-3, end: 2e-4, games: 2_460_000}
