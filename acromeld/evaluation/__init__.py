"""The two adapters, the bootstrap and calibration."""
