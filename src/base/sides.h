/* The two samples: P, the current one, and Q, the reference. */
#ifndef FDIV_BASE_SIDES_H
#define FDIV_BASE_SIDES_H

enum { FDIV_P, FDIV_Q, FDIV_SIDES };

#endif
