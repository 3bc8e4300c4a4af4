"""Signing in, invitations, one's own account, and the admin's list of people."""
