"""How thorough a review a change needs."""
