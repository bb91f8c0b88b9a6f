"""Metrics, breakdowns and cross-validation."""
