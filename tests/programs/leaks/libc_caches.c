// Uses those parts of libc that keep blocks for good.
// lost: 0 0
#include <dlfcn.h>
#include <iconv.h>
#include <locale.h>
#include <pwd.h>
#include <stdio.h>
#include <time.h>

#include "leaks.h"

FRAME static void work(void) {
    time_t now = time(NULL);
    setlocale(LC_ALL, "C.UTF-8");
    setenv("NAME", "first", 1);
    setenv("NAME", "second", 1);
    printf("%d %d %s\n", localtime(&now)->tm_year > 0, getpwuid(0) != NULL, strerror(9999));
    keep(fopen("/dev/null", "r"));
    iconv_close(iconv_open("UTF-16", "UTF-8"));
    keep(dlopen("libm.so.6", RTLD_NOW));
    keep(dlopen("no such library", RTLD_NOW));
}

int main(void) {
    work();
    scrub();
    return 0;
}
