"""Full-text search. Text is cut into words here, so that both databases find the same issues."""
