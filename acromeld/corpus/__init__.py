"""Data sets: the page cache, COCO files and synthetic forms."""
