"""Pronunciation assessment from the distances between a speaker's own phones."""

lazy from phonedist.pipeline.api import Assessment, UserError, grade, phone_distances

__all__ = ["Assessment", "UserError", "grade", "phone_distances"]
