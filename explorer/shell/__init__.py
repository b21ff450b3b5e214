"""What both pages stand on: a visit, live HTML, background work and the frame."""
