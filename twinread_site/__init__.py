"""Settings, URLs, the Celery app and the command line."""

import gc
import sys

# A job keeps many small objects alive. At Python's default threshold of 700, an import of answers
# spends a fifth of its time in garbage collection.
gc.set_threshold(50_000)

# After each query, a thread waits this long for a busy one, such as one that renders a large page.
sys.setswitchinterval(0.0005)
