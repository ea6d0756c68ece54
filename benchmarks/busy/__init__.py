"""How much of a cluster one run keeps busy, and whether it survives faults there."""
