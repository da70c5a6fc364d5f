"""Blood Bowl."""
