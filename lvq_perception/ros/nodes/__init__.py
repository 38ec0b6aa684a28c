"""The nodes' classes. Their programs load them only once a signal can end that quietly."""
