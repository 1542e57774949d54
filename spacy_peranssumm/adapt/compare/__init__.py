"""Which of two runs a language model prefers, and whether ROUGE agrees."""
