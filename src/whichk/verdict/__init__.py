"""From evidence to k, its confidence and the reasons."""
