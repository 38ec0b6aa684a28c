"""What the owner sees: one view model without Qt, and the interfaces that draw it."""
