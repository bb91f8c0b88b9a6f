"""The 2018 method: phone distances from a Siamese network."""
