"""The read-only terminal view."""
