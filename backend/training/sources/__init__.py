"""Reading each data set into meshes and labelled trees."""
