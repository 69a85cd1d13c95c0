"""Labels, samples and compositions: from tables and from the names of folders."""
