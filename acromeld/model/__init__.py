"""The graph-set detector in PyTorch."""
