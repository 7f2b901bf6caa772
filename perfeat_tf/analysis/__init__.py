"""Looking into a model: embeddings, explanations and scores."""
