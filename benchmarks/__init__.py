"""Long measurements, each run as `python -m benchmarks.NAME`. They use only public interfaces."""
