"""The pages of published benchmarks, which need no account, and those of their participants."""
