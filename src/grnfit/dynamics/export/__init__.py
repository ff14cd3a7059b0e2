"""A fit or a problem in other tools' formats."""
