"""The word scorer of `pad-plus`: it adds up scores of single words, so its worst case is known. No torch."""
