"""The heavy half of each step: functions that run in jobs, and take and return plain data."""
