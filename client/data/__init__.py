"""What is made of evaluations and policies: statistics, datasets, clones and exports."""
