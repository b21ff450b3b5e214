"""Factor families: each is a CDF with its mixed partials and a sampler."""
