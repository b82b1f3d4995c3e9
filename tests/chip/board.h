void board_print(const char *text);

/* The instructions that `work` takes, to the nearest 40. */
unsigned board_instructions(void (*work)(void));

/* The bytes of stack that `work` takes. */
unsigned board_stack(void (*work)(void));
