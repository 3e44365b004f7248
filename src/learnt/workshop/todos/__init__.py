"""Work that was put off: deferred findings, and the entries of TODOS.md."""
