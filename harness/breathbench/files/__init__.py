"""Text, hashing, the cache, and the guard against overwriting what we did not write."""
