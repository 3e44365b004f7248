"""`learnt retro`: what a period of work looked like, and whether the automation deserves trust."""
