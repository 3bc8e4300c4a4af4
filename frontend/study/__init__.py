"""The Study pages: pilots, rounds, targets, quality control and rights."""
