"""Finding when actions happen in long videos, from video-level labels alone."""
