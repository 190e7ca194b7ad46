"""Evaluates a sum of radial kernels at a cost that hardly depends on the number of centres.

A kernel is rough only at its centre. Replaced by a polynomial within some radius, it is smooth
enough for a grid several times finer than that radius, and what was taken out is zero beyond it:

    sum = a B-spline through the smoothed sum + near terms of the few centres within the radius

`smoothing` splits the kernel. `levels` builds the splines on a quadtree of square tiles: a tile
inherits its parent's spline and adds, by FFT, the detail between the parent's radius and its own.
Tiles are divided where centres are crowded or the spline is too coarse. `tiles` evaluates the
result, each position by itself, and blends neighbours over a thin band so that there are no seams.
Beyond the outermost tiles the formula takes over, through the same band.

`checking` compares the tiles with the formula where they are most likely to be wrong. If they miss,
they are built again with wider radii, and failing that the formula is used everywhere.
"""
