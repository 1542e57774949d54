"""The `local` span tagger: a small encoder and a few light models, with no torch."""
