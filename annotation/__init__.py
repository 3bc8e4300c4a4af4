"""Projects, images, the queue and its first stages, jobs and file storage."""
