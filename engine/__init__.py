"""Everything GrainDesk does that needs no window."""

VERSION = "0.1.0"
