"""From a finished branch to one pull request."""
