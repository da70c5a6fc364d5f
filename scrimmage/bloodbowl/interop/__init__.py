"""Working with a real botbowl."""
