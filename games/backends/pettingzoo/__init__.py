"""PettingZoo's AEC and parallel environments as games that can only be played forward."""
