"""What is kept on disk: model folders, their fingerprints, and safe writing of outputs."""
