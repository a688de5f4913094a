"""The latent-set autoencoder and its denoiser (GPLD3D)."""
