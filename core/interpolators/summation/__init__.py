"""Evaluates a sum of radial kernels at a cost that hardly depends on the number of centres.

A kernel is rough only at its centre. Replaced by a polynomial within some radius, it is smooth
enough for a grid several times finer than that radius, and what was taken out is zero beyond it:

    sum = a B-spline through the smoothed sum + near terms of the few centres within the radius

`smoothing` splits the kernel. `building` makes a quadtree of square tiles: a tile inherits its
parent's spline, and `levels` adds the detail between the parent's radius and its own. `tiles`
evaluates the result, and `checking` accepts it only if it agrees with the formula.
"""
