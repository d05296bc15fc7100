"""Long and live video, judged window by window."""
