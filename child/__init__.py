"""Running heavy work in a child process: a job goes in, events come out."""
