"""Fine-tuning a small summarizer: two LoRA stages, then reinforcement."""
