"""The commands of acromeld-lab."""
