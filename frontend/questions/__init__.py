"""The Questions pages: drafting, prompts and each question's history."""
