/* Counts the instructions of CALL, over the points in points.h. That also gives the type `Number`. */
#include "board.h"
#include "points.h"

int model_eval(const Number *in, Number *out);
int model_gradient(const Number *in, Number *out, Number *gradient);
int model_derivatives(const Number *in, Number *out, Number *gradient, Number *hessian);
void model_start(void *state);
int model_correct(void *state, const Number *readings, Number *outputs);
int model_step(void *state, const Number *signals, Number *outputs);

enum { POINTS = sizeof points / sizeof points[0] };

static void over_the_points(void) {
    long long state[96];
    for (int k = 0; k < 96; k++) ((volatile long long *)state)[k] = 0;
    for (int point = 0; point < POINTS; point++) {
        const Number *in = points[point];
        Number out[64];
        CALL;
    }
}

int main(void) {
    char text[] = "00000000\n";
    unsigned count = board_instructions(over_the_points) / POINTS;
    for (int digit = 7; digit >= 0; digit--, count /= 10) text[digit] += count % 10;
    board_print(text);
    return 0;
}
