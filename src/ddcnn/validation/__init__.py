"""Held-out predictions, the scores that they earn, and what those scores do and do not show."""
