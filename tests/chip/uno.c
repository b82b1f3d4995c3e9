/* Runs a C program on simavr's ATmega328P, the chip of an Arduino Uno, and gives it text.
 * Both are compiled with -Dmain=program. */
#include <avr/io.h>
#include <avr/sleep.h>

#include "board.h"

#undef main
int program(void);

void board_print(const char *text) {
    for (; *text; text++) {
        while (!(UCSR0A & 1 << UDRE0)) {}
        UDR0 = *text;
    }
}

int main(void) {
    UCSR0B = 1 << TXEN0;
    board_print(program() == 0 ? "passed\n" : "FAILED\n");
    /* With interrupts off, this ends the simulator. */
    sleep_mode();
    return 0;
}
