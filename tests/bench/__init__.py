"""Benchmarks and measurements on real data. Run `python -m bench --help` in tests/."""
