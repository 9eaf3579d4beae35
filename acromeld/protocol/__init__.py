"""Manifests, seals, holdouts and reports."""
