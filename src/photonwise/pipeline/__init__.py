"""From a user's array to a result: recipes, planning and running."""
