"""Keeping text from being run as a formula when a spreadsheet opens a CSV file."""

import re

# Text that already looks protected gains another apostrophe, so that reading is the exact inverse of writing.
_NEEDS_PROTECTION = re.compile(r"'*[=+\-@]")


def protect(text: str) -> str:
    """The text as a CSV cell should hold it."""
    return "'" + text if _NEEDS_PROTECTION.match(text) else text


def unprotect(text: str) -> str:
    """The text that `protect` was given."""
    return text[1:] if text.startswith("'") and _NEEDS_PROTECTION.match(text) else text
