"""The leaderboard, a run's mistakes, human baselines and suspect labels."""
