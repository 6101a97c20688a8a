"""The science: arrays in, results out."""
