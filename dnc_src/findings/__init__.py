"""From measurements to verdicts: statistics over seeds, the quantities that claims are about, and their tables."""

from .claims import Claim, Ledger
from .quantities import Findings

__all__ = ["Claim", "Findings", "Ledger"]
