/* Two functions with the same code, for the linker to fold into one. */
volatile int sink;

__attribute__((noinline)) void unrelated(void) {
    sink++;
}

void _reserved(void) {
    sink++;
}

int main(void) {
    _reserved();
    unrelated();
}
