"""The server of a live study. Needs the `web` extra."""
