"""Pure functions over strings and offsets."""
