"""The fixed opponents: minimax, scripted bots and users' own."""
