"""Each module here is a suite: `run(folder)` yields a `Result` for each row of its table."""
