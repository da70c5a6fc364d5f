"""Games as people see them."""
