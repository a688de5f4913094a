"""From predicted boxes to joined, shaped and meshed parts."""
