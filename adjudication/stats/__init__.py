"""The figures that the dashboard shows, computed from stored comparisons and gold."""
