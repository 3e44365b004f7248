"""What each class of change has earned."""
