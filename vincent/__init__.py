"""Hand work to coding agents and walk away. Every module in this package is internal."""

__version__ = "0.1.0"
