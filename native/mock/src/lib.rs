//! A bucket on loopback with latency, faults and made-up keys, for tests and benchmarks.
