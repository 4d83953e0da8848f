"""What tests and benchmarks use to drive the real product."""
