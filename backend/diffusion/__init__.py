"""EDM diffusion (Karras et al. 2022) over any tensor; knows nothing about shapes."""
