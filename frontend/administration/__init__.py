"""The admin's pages: jobs and workers, registered models, and the audit log."""
