"""Work that outlives a request. The job's row is the truth; a queue only wakes a worker."""
