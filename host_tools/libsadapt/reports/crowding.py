"""Fewer points for a crowded plot. Only one that lies on another goes, so never an outlier."""

import numpy as np

from libsadapt.arrays import Array, Doubles, Indices, Names

MOST_POINTS = 1000
CELLS = 80
# A point that is so many cells out is always drawn.
FURTHEST_CELL = 1 << 30
CROWDED_CAPTION = "Of points that lie on one another, one is drawn. No outlier is left out."


def cell_size(points: Array) -> Doubles:
    """[2] the sides of a cell, for [N, 2] points: a small part of the span of most of them."""
    low, high = np.percentile(points, (5, 95), axis=0) if len(points) else np.zeros((2, 2))
    size: Doubles = np.maximum((high - low) / CELLS, 1e-3 * np.abs(high) + 1e-9)
    return size


def distinct(points: Array, size: Doubles) -> Indices:
    """The first of [N, 2] finite points in each cell, in their order."""
    x, y = (np.floor(side / length) for side, length in zip(points.T, size, strict=True))
    far = np.maximum(np.abs(x), np.abs(y)) >= FURTHEST_CELL
    # One number for each cell: `unique` on rows is many times slower.
    x, y = (np.where(far, 0, side).astype(np.int64) for side in (x, y))
    cell = np.where(far, -1, (x + FURTHEST_CELL) * 2 * FURTHEST_CELL + y + FURTHEST_CELL)
    order = np.argsort(cell)
    far[np.minimum.reduceat(order, np.flatnonzero(np.diff(cell[order], prepend=-2)))] = True
    return np.flatnonzero(far)


def drawn_rows(x: Array, y: Array) -> tuple[Indices, bool]:
    """Which points to draw, and whether any that could be drawn were left out."""
    points = np.column_stack([x, y])
    rows = np.flatnonzero(np.isfinite(points).all(axis=1))
    if len(rows) <= MOST_POINTS:
        return rows, False
    kept = rows[distinct(points[rows], cell_size(points[rows]))]
    return kept, len(kept) < len(rows)


class Crowd:
    """Named points that come a few at a time, thinned as they come so that memory is bounded."""

    def __init__(self) -> None:
        self.points, self.names = np.empty((0, 2)), np.empty(0, np.str_)
        self.thinned = False
        self._size: Doubles | None = None

    def add(self, points: Array, names: Names) -> None:
        """[N, 2] more points. Those that are not finite are passed over."""
        rows = np.flatnonzero(np.isfinite(points[:, 0]) & np.isfinite(points[:, 1]))
        self.points, earlier = np.vstack([self.points, points.take(rows, axis=0)]), len(self.points)
        kept = self._thin()
        # Names are long, so only those that stay are copied.
        old, new = np.split(kept, [np.searchsorted(kept, earlier)])
        self.names = np.concatenate([self.names[old], names[rows[new - earlier]]])

    def _thin(self) -> Indices:
        """Drop points until few enough are left, and say which those are."""
        kept = np.arange(len(self.points))
        if self._size is None and len(kept) > MOST_POINTS:
            self._size = cell_size(self.points)
        while self._size is not None:
            apart = distinct(self.points, self._size)
            self.thinned |= len(apart) < len(kept)
            self.points, kept = self.points.take(apart, axis=0), kept[apart]
            if len(kept) <= MOST_POINTS:
                break
            # Along a stream only x grows, so the side that has more cells is the one to lengthen.
            cells = np.ptp(np.percentile(self.points, (5, 95), axis=0), axis=0) / self._size
            self._size[cells.argmax()] *= 2
        return kept
