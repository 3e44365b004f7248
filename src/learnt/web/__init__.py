"""`learnt ui`: one local site over the same functions as the command line."""
