/* A report's `size`: how large a difference is, in five classes. */
#ifndef FDIV_RESULT_SIZES_H
#define FDIV_RESULT_SIZES_H

enum { FDIV_SIZE_SLIGHT = 1, FDIV_SIZE_SMALL, FDIV_SIZE_CLEAR, FDIV_SIZE_LARGE, FDIV_SIZE_APART };

#endif
