"""SavedModel and LiteRT files."""
