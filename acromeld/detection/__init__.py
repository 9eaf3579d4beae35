"""Running exported weights, and choosing fields among their candidates."""
