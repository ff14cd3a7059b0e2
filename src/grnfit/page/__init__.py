"""`report.html`: one self-contained page, for a fit or for the findings of any other command."""
