"""What the benchmarks share, and their larger parts. Run the scripts in the folder above."""
