"""Many fits in one native call, and model selection on top of that."""
