"""What the end-to-end tests, the fixture recorder and the benchmark share."""
