"""Sessions: the ask and tell driver, the log of events, and its storage."""
