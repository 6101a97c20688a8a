"""What every feature needs: the database, errors, paging, times and the change log."""
