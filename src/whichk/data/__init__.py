"""From files and frames to clean numeric rows, with notes."""
