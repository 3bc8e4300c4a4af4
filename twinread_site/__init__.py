"""Settings, URLs, the Celery app and the command line."""

import gc

# A job keeps many small rows alive at once. At Python's default of 700 new objects between
# collections, an import of answers spends a fifth of its time looking for cycles among them.
gc.set_threshold(50_000)
