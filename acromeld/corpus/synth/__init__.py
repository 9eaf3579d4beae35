"""Seeded one-page forms whose widgets are their exact labels."""

from acromeld.corpus.synth.forms import make_form, write_forms

__all__ = ["make_form", "write_forms"]
