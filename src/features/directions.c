#include "features/directions.h"

#include "base/numeric.h"

size_t fdiv_directions_set_size(size_t width)
{
    const size_t largest =
        32; /* the cost grows with the set, and in many dimensions the gain fades */
    return fdiv_max(fdiv_min(width, largest), 1);
}

void fdiv_directions_draw(fdiv_random *random, bool orthogonal, size_t count, size_t width,
                          double *directions)
{
    size_t set_size = orthogonal ? fdiv_directions_set_size(width) : 1;
    for (size_t i = 0; i < count; i++) {
        double *direction = directions + i * width;
        for (size_t k = 0; k < width; k++)
            direction[k] = fdiv_random_normal(random);
        for (size_t earlier = i - i % set_size; earlier < i; earlier++) {
            const double *other = directions + earlier * width;
            double along = fdiv_dot(direction, other, width);
            for (size_t k = 0; k < width; k++)
                direction[k] -= along * other[k];
        }
        double length = sqrt(fdiv_dot(direction, direction, width));
        for (size_t k = 0; k < width; k++)
            direction[k] /= length;
    }
}
