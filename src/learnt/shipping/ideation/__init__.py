"""Ideas from several angles, an adversarial filter, and a ranking."""
