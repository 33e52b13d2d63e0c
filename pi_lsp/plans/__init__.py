"""Plan mode, plans, todos, kickoff points and clarifying questions. Knows no front end."""
