"""Where agents build: a worktree of their own, a plan, and commits that learnt makes."""
