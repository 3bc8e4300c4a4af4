"""Public leaderboards: their scores, submissions to them, and sign-up for participants."""
