/* Counts the instructions of `model_eval`, and of `model_derivatives` under -DDERIVATIVES. */
#include "board.h"

void model_eval(const float *in, float *out);
void model_derivatives(const float *in, float *out, float *gradient, float *hessian);

enum { SIDE = 32 };

static void over_the_grid(void) {
    for (int point = 0; point < SIDE * SIDE; point++) {
        const float in[2] = {(point / SIDE + 0.5f) / SIDE, (point % SIDE + 0.5f) / SIDE};
        float out[7];
#ifdef DERIVATIVES
        model_derivatives(in, out, out + 1, out + 3);
#else
        model_eval(in, out);
#endif
    }
}

int main(void) {
    char text[] = "00000000\n";
    unsigned count = board_instructions(over_the_grid) / (SIDE * SIDE);
    for (int digit = 7; digit >= 0; digit--, count /= 10) text[digit] += count % 10;
    board_print(text);
    return 0;
}
