"""Spans of time. Times and spans are in milliseconds, as in OpenClaw."""

from __future__ import annotations

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
HOT = 5 * MINUTE  # OpenClaw treats a container as in use for this long after a turn starts.
END_OF_TIME = 10**14  # A later time makes no sense, and may not be written as a date.
