"""Fine-tuning with good defaults, through plain `model.fit`."""
