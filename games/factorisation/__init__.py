"""Games too large to enumerate, whose payoff matrices are sums of far fewer rank-one terms."""
