"""PAD as published: the ensemble, its diversity measure and its loss."""
