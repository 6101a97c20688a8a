"""Getting a job's id to a process, and running it there."""
