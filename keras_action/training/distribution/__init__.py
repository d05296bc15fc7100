"""Training on several devices and machines. docs/scaling.md describes it."""
