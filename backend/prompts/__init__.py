"""From words or a picture to what the generators are conditioned on."""
