"""The spaCy side: Docs, components, registered names and saved pipelines."""
