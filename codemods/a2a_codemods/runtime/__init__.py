"""The functions that migrated code may need, for a2a-sdk 1.x.

The codemods never import these modules. They copy the definitions that a project uses, and no
others, into one support module of its own. Top-level names are therefore unique across them.
"""
