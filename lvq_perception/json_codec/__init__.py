"""The one place where typed values become the JSON of the topics, and back."""
