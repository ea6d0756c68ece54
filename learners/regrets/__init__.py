"""Counterfactual regret minimisation from sampled games."""
