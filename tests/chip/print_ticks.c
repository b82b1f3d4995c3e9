/* Prints the first output of an export called `model` and a call's bits: after an early and a late
 * tick, after it has settled, and after a tick that is too late. Each signal is at its high end. */
#include "model.h"
#include "print.h"

static model_state state;

static void tick(REAL steps, int is_printed) {
    REAL out[model_OUTPUTS];
    const REAL bits = (REAL)model_step_by(&state, steps * (REAL)model_STEP, model_high, out);
    if (!is_printed) return;
    print_bits(out, 1), print_bits(&bits, 1);
    board_print("\n");
}

int main(void) {
    model_start(&state);
    tick(0.3f, 0), tick(1.9f, 1);
    model_settle(&state, model_high);
    tick(1, 1), tick(2.5f, 1);
    return state.id != model_STATE_ID;
}
