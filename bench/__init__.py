"""Benchmarks. Each module with a `run(bench)` is one, and gets a process of its own."""
