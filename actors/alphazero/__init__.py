"""Tree search guided by a policy and value network, and the games that teach the network."""
