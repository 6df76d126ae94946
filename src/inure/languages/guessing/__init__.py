"""Which of a filter's words a doubtful string could be, however unsure the restorer is."""
