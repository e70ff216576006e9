"""A strict stand-in for Tracy's viewer. It rejects whatever would stop, crash or silently mislead the real one."""

from .judge import Judge
from .protocol import PROTOCOLS
from .records import Refused, Rejected
from .viewer import Viewer

__all__ = ["PROTOCOLS", "Judge", "Refused", "Rejected", "Viewer"]
