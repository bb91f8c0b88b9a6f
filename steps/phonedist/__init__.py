"""Pronunciation assessment from the distances between a speaker's own phones."""
