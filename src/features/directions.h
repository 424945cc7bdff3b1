/* Random directions, each uniform on the sphere. */
#ifndef FDIV_FEATURES_DIRECTIONS_H
#define FDIV_FEATURES_DIRECTIONS_H

#include "base/random.h"

#include <stdbool.h>

/* How many consecutive directions form one orthogonal set; sets are independent of each other. */
size_t fdiv_directions_set_size(size_t width);

/* Fills `count` rows of `width` numbers with unit vectors. */
void fdiv_directions_draw(fdiv_random *random, bool orthogonal, size_t count, size_t width,
                          double *directions);

#endif
