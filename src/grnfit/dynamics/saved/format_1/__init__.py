"""Format 1, which grnfit 0.1.0 wrote: a dump of its classes, with vectors in the order of its solver.

This package holds a frozen copy of all that those files left unsaid. It must never follow a change to the
model, and so imports none of it.
"""

from grnfit.dynamics.saved.format_1.document import migrate

__all__ = ["migrate"]
