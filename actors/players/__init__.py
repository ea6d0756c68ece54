"""The interface of a player, tabular players, and how players are stored."""
