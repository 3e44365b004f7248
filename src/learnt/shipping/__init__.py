"""From a sentence to a pull request: autoship, QA and ship."""
