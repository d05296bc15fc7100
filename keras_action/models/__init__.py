"""Backbones as plain functions from normalised clips to feature maps, and the head that follows them."""
