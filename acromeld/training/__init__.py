"""Training the detector with Lightning."""
