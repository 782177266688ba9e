"""Running segmenters: options, jobs, the pool of workers, the cluster and cached predictions."""
