"""Components, each of which turns a box and a short code into an exact mesh."""
