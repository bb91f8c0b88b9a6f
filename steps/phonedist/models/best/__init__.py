"""Our own system: all the evidence that a data dir offers, with calibrated doubt."""
