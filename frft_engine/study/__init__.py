"""Studies with people: the items they see, the design they follow, and what comes out."""
