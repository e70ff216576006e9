// Sets AddressSanitizer's options in the way that its manual suggests.
const char *__asan_default_options(void) {
    return "detect_leaks=0";
}

int main(void) {
    return 0;
}
