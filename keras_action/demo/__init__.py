"""The whole path on videos that are made on the spot."""
