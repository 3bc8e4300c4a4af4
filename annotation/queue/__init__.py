"""The one queue behind every stage. docs/methods/design.md lists its guarantees.

Locks are taken in one order: a membership, then subjects by id, then their other rows.
"""
