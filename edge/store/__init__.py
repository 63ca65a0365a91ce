"""The database: one module of tables and queries for each subject.

A query is a function that takes the `Engine` first and makes its own transaction.
"""
