"""Where Unity's Grid component puts the cells of a rectangular, hexagonal or isometric tilemap."""

from __future__ import annotations

from guards.preview.formats.keyed import Fields
from guards.preview.formats.unity_hierarchy import UNIT_SQUARE, Affine, number, vector

_HEXAGON, _ISOMETRIC, _ISOMETRIC_Z_AS_Y = 1, 2, 3  # values of m_CellLayout; 0 is rectangular
_SWIZZLE_YXZ = 2  # it turns hexagons with pointed tops into ones with flat tops
_HEXAGON_ROW_HEIGHT = 0.75  # of a hexagon's height, because the rows interlock
# A hexagon's origin is its centre. The unit of y is a row's height.
_HEXAGON_CORNERS = ((0, 2 / 3), (0.5, 1 / 3), (0.5, -1 / 3), (0, -2 / 3), (-0.5, -1 / 3), (-0.5, 1 / 3))


class Grid:
    """A grid that lies in a plane other than the screen's, as a floor in a 3D game does, is drawn from above."""

    def __init__(self, fields: Fields) -> None:
        self._layout = number(fields.get("m_CellLayout"))
        self._size = vector(fields.get("m_CellSize"), 1)
        self._depth = number(fields.get("m_CellSize", {}).get("z"))
        self._gap = vector(fields.get("m_CellGap"))
        self._swaps_axes = number(fields.get("m_CellSwizzle")) == _SWIZZLE_YXZ
        self.outline = _HEXAGON_CORNERS if self._layout == _HEXAGON else UNIT_SQUARE  # in a cell's own coordinates

    def cell(self, x: int, y: int, z: int) -> Affine:
        """Map a cell's own coordinates, in which a tilemap gives its tile anchor, to the grid's."""
        cell = self._unswizzled_cell(x, y, z)
        return Affine(0, 1, 1, 0, 0, 0) @ cell if self._swaps_axes else cell

    def _unswizzled_cell(self, x: int, y: int, z: int) -> Affine:
        width, height = self._size
        across = width + self._gap[0]
        up = height + self._gap[1]
        if self._layout == _HEXAGON:  # odd rows are half a cell to the right
            row = Affine(width, 0, 0, height, (x + y % 2 / 2) * across, y * up)
            return Affine.scaling(1, _HEXAGON_ROW_HEIGHT) @ row
        if self._layout in (_ISOMETRIC, _ISOMETRIC_Z_AS_Y):  # a diamond, with its origin at the bottom
            lift = z * self._depth if self._layout == _ISOMETRIC_Z_AS_Y else 0
            return Affine(width / 2, height / 2, -width / 2, height / 2, (x - y) * across / 2, (x + y + lift) * up / 2)
        return Affine(width, 0, 0, height, x * across, y * up)
