"""What `crewroom up` runs in one process: daphne, Celery's worker and beat, and the keeper of the local daemon."""
