"""Campaign files and run folders."""
