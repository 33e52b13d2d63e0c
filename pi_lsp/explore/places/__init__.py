"""Places as a reader gets them: with their code, as Markdown or rows, or asked for by name."""
