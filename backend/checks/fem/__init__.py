"""Linear elasticity by finite elements: natural modes, static loads and worst-case loads."""
