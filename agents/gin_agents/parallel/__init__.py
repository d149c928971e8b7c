"""Work on several processes or machines. Nothing here knows of gin."""
