"""Each job at its usual size and at ten times that: `python -m benchmarks.growth [CASE...]`."""
