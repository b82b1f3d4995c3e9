/* Starts a C program on QEMU's mps2-an386, a Cortex-M4F, and gives it text and measurements. */
#include "board.h"

extern char stack_top[], bss_start[], bss_end[];
int main(void);

#define REGISTER(address) (*(volatile unsigned *)(address))
enum { WRITE_TEXT = 0x04, EXIT = 0x18, EXITED_WELL = 0x20026, EXITED_BADLY = 0x20023 };
enum { MOST_TICKS = 0xffffff, INSTRUCTIONS_PER_TICK = 40 };
enum { PAINTED_WORDS = 1 << 16, PAINT = 0x5a5aa5a5 };

static void semihost(unsigned operation, const void *argument) {
    register unsigned r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void board_print(const char *text) { semihost(WRITE_TEXT, text); }

unsigned board_instructions(void (*work)(void)) {
    const unsigned before = REGISTER(0xe000e018);
    work();
    return ((before - REGISTER(0xe000e018)) & MOST_TICKS) * INSTRUCTIONS_PER_TICK;
}

unsigned board_stack(void (*work)(void)) {
    unsigned *top;
    __asm__ volatile("mov %0, sp" : "=r"(top));
    volatile unsigned *word = top - PAINTED_WORDS;
    for (int k = 0; k < PAINTED_WORDS; k++) word[k] = PAINT;
    work();
    while (word < top && *word == PAINT) word++;
    return (top - word) * sizeof *word;
}

static void fault(void) { semihost(EXIT, (void *)EXITED_BADLY); }

/* QEMU loads .data straight into RAM, so nothing is copied. */
static void reset(void) {
    for (volatile char *byte = bss_start; byte < bss_end; byte++) *byte = 0;
    REGISTER(0xe000ed88) |= 0xf << 20; /* the FPU */
    REGISTER(0xe000e014) = MOST_TICKS; /* SysTick, on the processor's clock */
    REGISTER(0xe000e010) = 5;
    __asm__ volatile("dsb; isb");
    semihost(EXIT, (void *)(main() == 0 ? EXITED_WELL : EXITED_BADLY));
}

__attribute__((used, section(".vectors"))) static const struct {
    char *stack;
    void (*handlers[3])(void);
} vectors = {stack_top, {reset, fault, fault}};
