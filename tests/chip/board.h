void board_print(const char *text);

/* The instructions that `work` takes, to the nearest 40. */
unsigned board_instructions(void (*work)(void));
