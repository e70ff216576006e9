// Exits with 7 and needs no library.
void _start(void);

void _start(void) {
    __asm__ volatile("mov x8, 93; mov x0, 7; svc 0");
}
