"""Run and drive a real Home Assistant, for the demo, the live tests and benchmarks."""
