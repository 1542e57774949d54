"""Asking a language model: prompts, servers, in-process models and the reply cache."""
