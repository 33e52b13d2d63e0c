"""Plans and the todo list as Markdown files: finding, reading and changing them. No model."""
