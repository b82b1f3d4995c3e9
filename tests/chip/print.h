/* Prints numbers of the type REAL as their bits, on a board or on the host. */
#include <string.h>

#ifdef ON_BOARD
#include "board.h"
#else
#include <stdio.h>
#define board_print(text) fputs(text, stderr)
#endif

#ifndef POINTS
#define POINTS 1000
#endif

static void print_bits(const REAL *values, int count) {
    for (int k = 0; k < count; k++) {
        unsigned long long bits = 0;
        char text[2 * sizeof(REAL) + 2] = {' '};
        memcpy(&bits, &values[k], sizeof(REAL));
        for (int digit = 2 * sizeof(REAL); digit > 0; digit--, bits >>= 4) text[digit] = "0123456789abcdef"[bits & 15];
        board_print(text);
    }
}
