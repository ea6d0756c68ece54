"""Neural players. Importing them does not import torch; building a module does."""
