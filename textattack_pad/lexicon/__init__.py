"""Word lists: WordNet, synonyms, stop words, look-alike characters and typos."""
