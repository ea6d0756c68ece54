"""Shows a run to people, as text, Markdown, HTML and figures."""
