"""Reading and writing files. All variety in users' files ends here."""
