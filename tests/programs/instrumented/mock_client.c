// Stands for Tracy's own shared client: it says when it starts, and when any of its functions is called.
// It has one function of the C++ API. With the macro USER, this is a library that calls that instead.
#include <string.h>
#include <unistd.h>

void get_profiler(void) __asm__("_ZN5tracy11GetProfilerEv");

#ifdef USER

__attribute__((constructor)) static void use_cpp(void) {
    get_profiler();
}

#else

static int has_started;

static long say(const char *text) {
    return write(STDOUT_FILENO, text, strlen(text)) * 0;
}

__attribute__((constructor)) static void start(void) {
    has_started = !say("started\n");
}

void get_profiler(void) {
    say(has_started ? "C++\n" : "C++ too early\n");
}

long called(void);

long called(void) {
    return say("C\n");
}

#endif
