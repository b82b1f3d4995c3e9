/* Prints the bits of an export called `model`, a line for each call: its inputs or signals, and then
 * its outputs. REAL is its type. With WILD, some integers are far outside their ranges. With
 * GRADIENT, that follows. With PRINTED, only so many last lines show. With COUNT, it prints the
 * instructions of a call instead. */
#include <stdint.h>

#include "model.h"
#include "print.h"

#ifdef model_SIGNALS
enum { N = model_SIGNALS };
static model_state state;
#define CALL(in, out) model_step(&state, in, out)
#elif defined GRADIENT
enum { N = model_INPUTS, SLOPES = N * model_OUTPUTS };
#define CALL(in, out) model_gradient(in, out, out + model_OUTPUTS)
#else
enum { N = model_INPUTS };
#define CALL(in, out) model_eval(in, out)
#endif

#ifndef GRADIENT
enum { SLOPES };
#endif

static REAL drawn(int input) {
    static uint32_t seed = 1;
    const REAL low = model_low[input], high = model_high[input];
    volatile REAL above; /* so that no compiler fuses its product with the sum */
    int share;
    seed = seed * 1664525 + 1013904223;
    share = (int)(seed >> 22) - 128;
#ifdef WILD
    if (share < -64) return share < -96 ? INT32_MIN : (int32_t)(seed >> 1 ^ seed << 9 >> 1) - (1L << 30);
    if (share > 864) return INT32_MAX;
#endif
    if (share <= 0 || share >= 768) return share <= 0 ? low : high;
    above = (high / 768 - low / 768) * share;
    return low + above;
}

static REAL out[model_OUTPUTS + SLOPES];

#ifdef COUNT
static REAL points[POINTS][N];

static void over_the_points(void) {
    for (int point = 0; point < POINTS; point++) CALL(points[point], out);
}

static void print_all(void) {
    uint32_t count;
    REAL bits;
    for (int k = 0; k < POINTS * N; k++) points[k / N][k % N] = drawn(k % N);
    count = board_instructions(over_the_points) / POINTS;
    memcpy(&bits, &count, sizeof bits);
    print_bits(&bits, 1);
}
#else
static void print_all(void) {
    for (long point = 0; point < POINTS; point++) {
        REAL in[N];
        for (int k = 0; k < N; k++) in[k] = drawn(k);
        CALL(in, out);
#ifdef PRINTED
        if (point < POINTS - PRINTED) continue;
#endif
        print_bits(in, N), print_bits(out, model_OUTPUTS + SLOPES);
        board_print("\n");
    }
}
#endif

int main(void) {
#ifdef model_SIGNALS
    model_start(&state);
#endif
    print_all();
    return !model_self_test();
}
