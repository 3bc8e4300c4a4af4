"""Backups: a zip of every table as JSON Lines, and of the files that the rows name.

A backup says which migrations had been applied. Restoring builds the tables as they were then,
fills them and migrates on, so an old backup opens wherever an old database does.
"""
