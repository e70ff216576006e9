// Exits with 7 and needs no library, so it can be built as a 32-bit program.
void _start(void);

void _start(void) {
    __asm__ volatile("int $0x80" : : "a"(1), "b"(7));
}
