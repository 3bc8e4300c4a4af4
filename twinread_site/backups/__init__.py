"""Backups: a zip of every table as JSON Lines, and of the files that the rows refer to.

A backup records which migrations were applied. Restoring recreates that schema, loads the rows and
then migrates, so an old backup can be restored whenever an old database can be upgraded.
"""
