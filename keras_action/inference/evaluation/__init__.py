"""Scoring models on labelled videos, and the report on how they did."""
