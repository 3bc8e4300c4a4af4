"""The Runs pages: starting a run, its progress and its scores."""
