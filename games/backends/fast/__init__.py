"""Rules written as plain functions over one integer array, which numba compiles into batched loops."""
