"""Self-contained HTML pages with one look: `page` lays them out, and `plots` draws on them."""
