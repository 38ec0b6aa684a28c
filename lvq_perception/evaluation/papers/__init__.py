"""The experiments of the two papers, on the classes that the product runs."""
