"""The graph of who regulates whom."""

from grnfit.network.graph import Network

__all__ = ["Network"]
