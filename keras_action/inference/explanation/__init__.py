"""Grad-CAM over time: where and when a model finds its evidence."""
