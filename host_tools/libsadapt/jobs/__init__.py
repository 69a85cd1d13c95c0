"""The jobs that span every layer, from files in to files out."""
