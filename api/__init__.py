"""The REST API under /api/v1/: its views and serializers."""
